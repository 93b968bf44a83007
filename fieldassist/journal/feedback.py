"""What a laptop tells IT, and the list of knowledge to add that IT makes from many of them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel

from fieldassist.errors import InstallError
from fieldassist.files import Versioned, parse_versioned, write_document
from fieldassist.journal.book import Journal
from fieldassist.journal.errors import JournalError
from fieldassist.journal.outputs import new_file
from fieldassist.journal.records import FEEDBACK_KINDS, Feedback
from fieldassist.journal.rows import Query
from fieldassist.text import content_stems, fold, one_line

MOST_MEGABYTES = 200
Text = Annotated[str, AfterValidator(one_line)]


class Item(BaseModel):
    """No field's name, no photo and no time of day."""

    uid: str
    revision: int
    kind: Literal["unanswered", "wrong"]
    day: date
    question: Text
    intent: Text
    crop: Text
    problem: Text
    answer: Text
    facts: list[Text]
    note: Text
    snapshot: Text


class Report(Versioned):
    laptop: str  # random, and made with the journal
    items: list[Item]


@dataclass(frozen=True)
class Gap:
    asked: int
    laptops: int
    kind: str
    crop: str
    what: str
    questions: list[str]  # the commonest first
    notes: list[str]
    facts: list[str]  # the ids that the wrong answers cited
    snapshots: list[str]
    last_asked: date


def export_feedback(journal: Journal, target: str | Path, since: date | None = None) -> tuple[Path, int]:
    """Sending an item twice does no harm, so the laptop need not know what has arrived."""
    items = [
        Item(
            uid=entry.uid,
            revision=entry.revision,
            day=record.when.date(),
            answer=" ".join(line.text for line in answer.lines),
            facts=[cited.id for cited in answer.sources],
            **record.model_dump(include={"kind", "crop", "problem", "note"}),
            **answer.model_dump(include={"question", "intent", "snapshot"}),
        )
        for entry in journal.all(Query(kinds=FEEDBACK_KINDS, since=since))
        if isinstance(record := entry.record, Feedback) and (answer := record.answer)
    ]
    if not items:
        raise JournalError("There is no unanswered question and no answer marked wrong to export.")
    with journal.database.reading() as connection:
        (laptop,) = connection.execute("SELECT laptop FROM identity").fetchone()
    path = new_file(target, f"feedback-{laptop[:6]}", ".json")
    write_document(path, Report(laptop=laptop, items=items))
    return path, len(items)


def read_reports(sources: Iterable[Path]) -> tuple[list[Report], list[str]]:
    """Also gives the faults, since one bad file among hundreds must not stop the rest."""
    reports, faults = [], []
    for path in (path for source in sources for path in _files(source)):
        try:
            if path.stat().st_size > MOST_MEGABYTES * 1e6:
                raise JournalError(f"{path} is larger than {MOST_MEGABYTES} MB.")
            mend = "Only files from `fieldassist journal feedback` can be merged."
            reports.append(parse_versioned(Report, path.read_bytes(), str(path), mend))
        except (InstallError, JournalError, OSError) as error:
            faults.append(one_line(str(error)))
    return reports, faults


def _files(source: Path) -> Iterator[Path]:
    if not source.is_dir():
        yield source
        return
    for path in sorted(source.rglob("*")):
        if path.suffix.lower() == ".json" and not path.name.startswith("."):  # macOS leaves ._ files on a USB stick
            yield path


def merge(reports: Iterable[Report]) -> list[Gap]:
    """Most asked first. An item counts once, in however many files it comes."""
    sent = sorted(((item, report.laptop) for report in reports for item in report.items), key=lambda at: at[0].revision)
    groups = defaultdict(list)
    for item, laptop in {item.uid: (item, laptop) for item, laptop in sent}.values():
        groups[item.kind, fold(item.crop), _subject(item)].append((item, laptop))
    gaps = [_gap([item for item, _ in group], len({laptop for _, laptop in group})) for group in groups.values()]
    return sorted(gaps, key=lambda gap: (-gap.asked, -gap.laptops, gap.kind != "wrong", gap.crop, gap.what))


def _what(item: Item) -> str:
    """A refusal's first sentence says what is missing, in the same words however the question was put."""
    if item.kind == "wrong":
        return f"{item.problem} ({item.intent})" if item.problem else item.question or "a photo"
    return item.question if item.intent == "other" else item.answer.partition(". ")[0].rstrip(".")


def _subject(item: Item) -> frozenset[str]:
    return frozenset(content_stems(re.sub(r"\d+%", "", _what(item))))


def _commonest(values: Iterable[str]) -> list[str]:
    return [value for value, _ in Counter(sorted(filter(None, values))).most_common()]


def _gap(items: Sequence[Item], laptops: int) -> Gap:
    return Gap(
        asked=len(items),
        laptops=laptops,
        kind=items[0].kind,
        crop=min(item.crop for item in items),
        what=next(iter(_commonest(map(_what, items))), ""),
        questions=_commonest(item.question for item in items),
        notes=_commonest(item.note for item in items),
        facts=_commonest(fact for item in items if item.kind == "wrong" for fact in item.facts),
        snapshots=_commonest(item.snapshot for item in items),
        last_asked=max(item.day for item in items),
    )
