"""Questions with what is expected of their answers, from any kind of table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fieldassist import Answer
from fieldassist.answer import Candidate
from fieldassist.knowledge.records import Name
from fieldassist.text import fold, listed, name_key, one_line
from kg_snapshot.layouts import QUESTIONS
from kg_snapshot.rows import Fault, Origin, Row, SourceError
from kg_snapshot.sources import read_table
from kg_snapshot.wide import names

MOST_QUESTIONS = 20_000
_STATUSES = ("answered", "clarify", "unknown")


@dataclass(frozen=True)
class Case:
    question: str
    crop: str = ""
    photos: Sequence[Path] = ()
    status: str = "answered"
    problems: Sequence[str] = ()  # any of these names is right
    facts: Sequence[str] = ()  # each an id, or a fact's words
    reference: str = ""
    contains: Sequence[str] = ()
    lacks: Sequence[str] = ()
    origin: Origin = Origin(Path())  # noqa: RUF009 - it is frozen
    line: int = 0

    def is_problem(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.problems)

    def ranks(self, answer: Answer) -> list[bool]:
        """Whether each candidate is right, best first."""
        return [any(map(self.is_problem, _names(found))) for found in answer.candidates]

    def misses(self, answer: Answer) -> Iterator[str]:
        text = one_line(answer.answer)
        if answer.status != self.status:
            yield (
                text if answer.status == "error" else f"the status is {answer.status}, not {self.status}: {text[:200]}"
            )
            return
        if self.problems and not any(self.ranks(answer)[:1]):
            leader = answer.candidates[0].name if answer.candidates else "none"
            yield f"the problem is {leader}, not {listed(self.problems, 'or')}"
        yield from (f'the answer lacks "{phrase}"' for phrase in self.contains if fold(phrase) not in fold(text))
        yield from (f'the answer has "{phrase}"' for phrase in self.lacks if fold(phrase) in fold(text))

    def fault(self, message: str) -> Fault:
        return Fault(self.origin, self.line, message)


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    faults: list[Fault] = []
    for row in read_table(path, QUESTIONS):
        if isinstance(row, Row):
            cases.append(_case(row))
            faults += map(row.fault, _flaws(cases[-1]))
        elif not row.warning:
            faults.append(row)
        if len(cases) > MOST_QUESTIONS:
            raise SourceError([Fault(Origin(path), 0, f"this holds more than {MOST_QUESTIONS:,} questions; split it")])
    if faults or not cases:
        raise SourceError(faults or [Fault(Origin(path), 0, "this holds no questions")])
    return cases


def unknown_problems(cases: Sequence[Case], known: Iterable[Name]) -> list[str]:
    """A misspelt name would otherwise pass for a wrong diagnosis."""
    if not (wanted := sorted({problem for case in cases for problem in case.problems})):
        return []
    keys = {"healthy", *(name_key(name.name) for name in known)}
    return [one for one in wanted if name_key(one) not in keys and not any(key.endswith(name_key(one)) for key in keys)]


def _names(candidate: Candidate) -> list[str]:
    """On bean, "bean rust" is also "rust"."""
    own = [candidate.name, *candidate.aliases]
    return own + [name.removeprefix(f"{candidate.crop} ") for name in own]


def _case(row: Row) -> Case:
    return Case(
        question=row["question"],
        crop=row["crop"],
        photos=[row.origin.file.parent / name.replace("\\", "/") for name in names(row["photos"])],
        status=row["status"].lower() or "answered",
        problems=names(row["problem"]),
        facts=list(dict.fromkeys(names(row["facts"]))),
        reference=row["reference"],
        contains=names(row["contains"]),
        lacks=names(row["lacks"]),
        origin=row.origin,
        line=row.line,
    )


def _flaws(case: Case) -> Iterator[str]:
    if not (case.question or case.photos):
        yield "give a question, photos or both"
    if case.status not in _STATUSES:
        yield f"status must be {', '.join(_STATUSES)} or blank"
    yield from (f"there is no photo {photo}" for photo in case.photos if not photo.is_file())
