"""What a snapshot holds, to be looked at with no question asked: crops, problems, facts, names, and its status."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from typing import NamedTuple

import regex

from fieldassist.answer import Evidence
from fieldassist.answering.transcript import evidence
from fieldassist.assistant import Assistant
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import NAMED_KINDS, entity, heading, kind_of, name_of
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.text import FUNCTION_WORDS, capitalised, fold, mostly_latin, name_key, one_line

SHORTEST_STEM = 3  # letters typed before a name is offered
LONGEST_STEM = 4  # words
MOST_LABEL_ROWS = 50


@dataclass(frozen=True)
class SnapshotStatus:
    version: str
    built: date
    facts: int
    reviewed_facts: int

    def age(self, today: date) -> str:
        days = (today - self.built).days
        if days < 0:  # the laptop's clock is wrong, so any age would be
            return f"built {self.built}"
        return "built today" if days == 0 else f"{days} day{'s' * (days > 1)} old"

    @property
    def review(self) -> str:
        if not self.reviewed_facts:
            return "not reviewed"
        if self.reviewed_facts == self.facts:
            return "reviewed"
        return f"{max(1, 100 * self.reviewed_facts // self.facts)}% reviewed"


@dataclass(frozen=True)
class Entry:
    """A crop or a problem, as a list shows it."""

    name: str
    aliases: tuple[str, ...]
    problems: int = 0

    def matching(self, typed: str) -> str:
        """The first of its names in which the typed text starts a word."""
        return next((name for name in (self.name, *self.aliases) if f" {fold(typed)}" in f" {fold(name)}"), "")


@dataclass(frozen=True)
class Page:
    title: str
    aliases: list[str]
    sections: dict[str, list[Evidence]]
    notices: list[str]

    @property
    def facts(self) -> list[Evidence]:
        return [fact for facts in self.sections.values() for fact in facts]


class _Name(NamedTuple):
    key: str
    text: str
    entity: str
    is_alias: bool
    use: int  # a problem's hosts, or a crop's problems


def search(entries: Iterable[Entry], typed: str) -> list[Entry]:
    """A whole name comes first, then own names before aliases."""
    typed = one_line(typed)
    found = [(entry, name) for entry in entries if (name := entry.matching(typed))]
    found.sort(key=lambda pair: (fold(pair[1]) != fold(typed), pair[1] != pair[0].name))
    return [entry for entry, _ in found]


def _problems_by_crop(snapshot: Snapshot) -> dict[str, list[str]]:
    """In one pass over the table: a query for each crop would take seconds where there are hundreds."""
    problems = defaultdict(set)
    for fact in snapshot.rows("facts", Fact):
        if fact.relation == "affects" and (kind_of(fact.subject), kind_of(fact.object)) == ("problem", "crop"):
            problems[name_of(fact.object)].add(fact.subject)
    return {crop: sorted(own, key=fold) for crop, own in problems.items()}


class Catalogue:
    """`page` and `examples` read the graph. All else is in memory, and stays usable after the graph is closed."""

    def __init__(self, assistant: Assistant) -> None:
        parts = assistant.parts
        self._graph, self._lexicon = parts.knowledge.graph, parts.knowledge.lexicon
        self._register = parts.router.register
        manifest = parts.knowledge.manifest
        self.status = SnapshotStatus(manifest.version, manifest.built, manifest.facts, manifest.reviewed_facts)
        self.bans = frozenset(parts.current.banned_actives)  # a release can change these alone
        self._problems = _problems_by_crop(Snapshot(assistant.home.snapshot_file(parts.current.snapshot)))
        known = [
            Entry(name_of(crop), tuple(self._lexicon.names(crop)[1:]), len(self._problems.get(name_of(crop), ())))
            for crop in self._lexicon.entities("crop")
        ]
        self.known_crops = sorted(known, key=lambda crop: (not crop.problems, fold(crop.name)))
        self.crops = [crop for crop in self.known_crops if crop.problems]
        self._names = self._index()

    def problems(self, crop: str) -> list[Entry]:
        return [
            Entry(name_of(problem), tuple(self._lexicon.names(problem, crop)[1:]))
            for problem in self._problems.get(crop, ())
        ]

    def page(self, crop: str, problem: str = "") -> Page:
        """All that holds for the problem on this crop, or else for the crop itself."""
        subject = entity("problem", problem) if problem else entity("crop", crop)
        found = [fact for fact in self._graph.facts(subject, crop) if fact.relation not in ("is a", "affects")]
        facts = list(filter(self._register.allows, found))
        sections: dict[str, list[Evidence]] = {}
        for fact in facts:
            sections.setdefault(heading(fact.relation), []).append(evidence(fact))
        notices = []
        if uses := self._register.uses(crop, subject) if problem else []:
            sections["Label rows"] = list(map(evidence, uses[:MOST_LABEL_ROWS]))
            notices += self._register.notices(uses)
            if len(uses) > MOST_LABEL_ROWS:
                notices.append(f"{len(uses) - MOST_LABEL_ROWS} more label rows fit. Ask about a product by name.")
        elif any(fact.relation == "treated with" for fact in facts):
            notices.append(self._register.no_row(crop, subject))
        if len(facts) < len(found):
            notices.append(f"Facts left out because they name a banned active: {len(found) - len(facts)}.")
        title = capitalised(f"{problem} on {crop}" if problem else crop)
        return Page(title, self._lexicon.names(subject, crop)[1:], sections, notices)

    def examples(self, crop: str = "") -> list[str]:
        """Questions that this snapshot can answer, on this crop if it is covered."""
        if not self.crops:
            return []
        crop = crop if crop in self._problems else max(self.crops, key=lambda entry: entry.problems).name
        facts = self._graph.problem_facts(crop, ["symptom", "managed by", "looks like"])
        facts = [fact for fact in facts if self._register.allows(fact)]
        # A problem that others are mistaken for is likely to be a familiar one.
        mistaken = Counter(fact.object for fact in facts if fact.relation == "looks like")
        facts.sort(key=lambda fact: (-mistaken[fact.subject], fact.subject, fact.order))
        wordings = {
            "managed by": "How do I control {problem} in {crop}?",
            "symptom": "What are the signs of {problem} on {crop}?",
        }
        questions, used = [], set()
        for relation, wording in wordings.items():
            if fact := next((fact for fact in facts if fact.relation == relation and fact.subject not in used), None):
                questions.append(wording.format(problem=name_of(fact.subject), crop=crop))
                used.add(fact.subject)
        signs = [fact.text for fact in facts if fact.relation == "symptom" and fact.rank == 0]
        if signs := list(filter(mostly_latin, signs)):
            questions.append(f"On my {crop}: {min(signs, key=len)}")
        return [*questions, f"Which problems affect {crop}?"]

    def complete(self, typed: str, crop: str = "") -> str:
        """What would finish the name at the end of the text. The crop's own problems come first."""
        own = set(self._problems.get(crop, ()))
        for start in [word.start() for word in regex.finditer(r"\S+", typed)][-LONGEST_STEM:]:
            stem = typed[start:].lower()
            if len(stem) < SHORTEST_STEM or stem.strip() in FUNCTION_WORDS:
                continue
            fitting = sorted(
                self._starting(stem),
                key=lambda name: (name.key != stem, name.is_alias, name.entity not in own, -name.use, len(name.key)),
            )
            if best := next((name for name in fitting if not self._register.bans.named_in(name.text)), None):
                return best.text[len(stem) :]
        return ""

    def _starting(self, stem: str) -> Iterator[_Name]:
        later = (self._names[at] for at in range(bisect_left(self._names, (stem,)), len(self._names)))
        return takewhile(lambda name: name.key.startswith(stem), later)

    def _index(self) -> list[_Name]:
        use = Counter(problem for own in self._problems.values() for problem in own)
        use.update({entity("crop", crop): len(own) for crop, own in self._problems.items()})
        offered = self._register.offered_names()
        return sorted(
            _Name(name.lower(), name, named, place > 0, use[named])
            for kind in NAMED_KINDS
            for named in self._lexicon.entities(kind)
            if kind != "product" or name_key(name_of(named)) in offered
            for place, name in enumerate(map(one_line, self._lexicon.names(named)))
        )
