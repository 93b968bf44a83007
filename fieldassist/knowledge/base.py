"""A snapshot made ready for questions: its graph, names and vectors, from a cache that can be rebuilt."""

import functools
from pathlib import Path

from fieldassist.knowledge import graph, vectors
from fieldassist.knowledge.cache import GRAPH, KEYS, cache_folder, prepare_cache
from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import entity, name_of
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.encoder import Encoder

__all__ = ["Knowledge", "cache_folder", "prepare_cache"]


class Knowledge:
    def __init__(self, snapshot: Snapshot, cache: Path, encoder: Encoder) -> None:
        folder = prepare_cache(cache, snapshot)
        self.manifest = snapshot.manifest
        self.encoder = encoder
        self.graph = graph.Graph(folder / GRAPH)
        self.lexicon = Lexicon(snapshot.rows("names", Name), (folder / KEYS).read_text("utf-8").splitlines())
        self.vectors = vectors.Vectors(folder, encoder)
        # Both are bounded by the snapshot, which never changes.
        self.problems = functools.cache(self._problems)
        self.subgroups = functools.cache(self._subgroups)

    def hosts(self, problem: str) -> list[str]:
        return sorted({name_of(fact.object) for fact in self.graph.facts_of(problem, "affects")})

    def covers(self, crop: str) -> bool:
        """Whether it is known by more than its name."""
        own = entity("crop", crop)
        return bool(
            self.problems(crop)
            or any(fact.relation != "is a" for fact in self.graph.facts(own, crop))
            or self.graph.facts_into(own, "variety of")
        )

    def members(self, group: str, crop: str) -> list[str]:
        """The crop's problems that belong to the group."""
        groups = self.subgroups(group)
        return [problem for problem, own in self.problems(crop).items() if own.intersection(groups)]

    def _problems(self, crop: str) -> dict[str, set[str]]:
        """The crop's problems, each with its groups."""
        problems: dict[str, set[str]] = {}
        for fact in sorted(self.graph.problem_facts(crop, ["affects", "is a"]), key=lambda fact: fact.relation):
            groups = problems.setdefault(fact.subject, set())
            if fact.relation == "is a":
                groups.add(fact.object)
        return problems

    def _subgroups(self, group: str) -> tuple[str, ...]:
        """The group itself, and all below it."""
        found = [group]
        for parent in found:
            below = (fact.subject for fact in self.graph.facts_into(parent, "is a", "group"))
            found += [child for child in dict.fromkeys(below) if child not in found]
        return tuple(found)
