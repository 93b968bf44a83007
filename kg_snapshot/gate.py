"""Questions with expected answers, which a snapshot must pass before it is released."""

from collections.abc import Sequence

from fieldassist.home import Home
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from kg_snapshot.evaluation.cases import Case
from kg_snapshot.evaluation.trial import ask, on_trial
from kg_snapshot.rows import Fault


def failures(questions: Sequence[Case], snapshot: Snapshot, home: Home) -> list[Fault]:
    """Asks as a laptop with this home's models and settings would, from the facts alone. The home is not changed."""
    with on_trial(Pack(home.pack_folder(home.current().pack)), snapshot, home) as assistant:
        return [
            case.fault(f'"{case.question}": {miss}')
            for case in questions
            for miss in case.misses(ask(assistant, case, facts_only=True))
        ]
