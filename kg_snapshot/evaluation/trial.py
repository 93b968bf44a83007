"""Asks a pack and a snapshot that need not be installed."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fieldassist import Answer, Assistant, QuestionError
from fieldassist.home import Current, Home
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from kg_snapshot.evaluation.cases import Case


@contextmanager
def on_trial(pack: Pack, snapshot: Snapshot, home: Home) -> Iterator[Assistant]:
    """As on a laptop with this home's settings. The home, and so its journal, is not changed."""
    with tempfile.TemporaryDirectory() as scratch:
        trial = Home(Path(scratch), pack.folder)
        trial.make_current(Current(pack=pack.id, snapshot=snapshot.manifest.id))
        trial.snapshot_file(snapshot.manifest.id).parent.mkdir()
        shutil.copyfile(snapshot.path, trial.snapshot_file(snapshot.manifest.id))
        if home.settings_file.exists():
            shutil.copyfile(home.settings_file, trial.settings_file)
        with closing(Assistant(trial)) as assistant:
            yield assistant


def ask(assistant: Assistant, case: Case, *, facts_only: bool) -> Answer:
    """A question that cannot be read is a miss, and does not end the run."""
    try:
        return assistant.ask(case.question, crop=case.crop or None, photos=case.photos, facts_only=facts_only)
    except QuestionError as error:
        return Answer(status="error", question=case.question, answer=str(error))
