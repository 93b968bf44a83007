"""Questions with expected answers, which a snapshot must pass before it is released."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from fieldassist import Answer, Assistant, QuestionError
from fieldassist.home import Current, Home
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.text import fold, name_key, one_line
from kg_snapshot.layouts import QUESTIONS
from kg_snapshot.rows import Fault, Origin, Row, SourceError
from kg_snapshot.sources import read_table
from kg_snapshot.wide import names

_STATUSES = ("answered", "clarify", "unknown")


def read_questions(path: Path) -> list[Row]:
    read = list(read_table(path, QUESTIONS))
    rows = [row for row in read if isinstance(row, Row)]
    faults = [fault for fault in read if isinstance(fault, Fault) and not fault.warning]
    for row in rows:
        if row["status"] and row["status"].lower() not in _STATUSES:
            faults.append(row.fault(f"status must be {', '.join(_STATUSES)} or blank"))
    if faults or not rows:
        raise SourceError(faults or [Fault(Origin(path), 0, "this holds no questions")])
    return rows


def failures(questions: Sequence[Row], snapshot: Snapshot, home: Home) -> list[Fault]:
    """Asks as a laptop with this home's models and settings would, from the facts alone. The home is not changed."""
    with tempfile.TemporaryDirectory() as scratch:
        trial = Home(Path(scratch), home.models)
        trial.make_current(Current(pack=home.current().pack, snapshot=snapshot.manifest.id))
        trial.snapshot_file(snapshot.manifest.id).parent.mkdir()
        shutil.copyfile(snapshot.path, trial.snapshot_file(snapshot.manifest.id))
        if home.settings_file.exists():
            shutil.copyfile(home.settings_file, trial.settings_file)
        with closing(Assistant(trial)) as assistant:
            return [row.fault(f'"{row["question"]}": {miss}') for row in questions for miss in _misses(row, assistant)]


def _misses(row: Row, assistant: Assistant) -> Iterator[str]:
    try:
        answer = assistant.ask(row["question"], crop=row["crop"] or None, facts_only=True)
    except QuestionError as error:
        yield str(error)
        return
    text = fold(one_line(answer.answer))
    if answer.status != (status := row["status"].lower() or "answered"):
        yield f"the status is {answer.status}, not {status}: {one_line(answer.answer)[:200]}"
        return
    if row["problem"] and name_key(row["problem"]) not in map(name_key, _leader(answer)):
        yield f"the problem is {next(iter(_leader(answer)), 'none')}, not {row['problem']}"
    yield from (f'the answer lacks "{phrase}"' for phrase in names(row["contains"]) if fold(phrase) not in text)
    yield from (f'the answer has "{phrase}"' for phrase in names(row["lacks"]) if fold(phrase) in text)


def _leader(answer: Answer) -> list[str]:
    return [name for candidate in answer.candidates[:1] for name in (candidate.name, *candidate.aliases)]
