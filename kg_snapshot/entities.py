"""Decides which entity each name in the sources stands for."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from rapidfuzz import fuzz, process

from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import BANNED, NAMED_KINDS, RELATIONS, entity, kind_of, name_of
from fieldassist.text import name_key
from kg_snapshot.rows import Fault, Row, RowError
from kg_snapshot.wide import names

ALIAS, DISTINCT = "alias", "is not"
_GROUP_DECLARATIONS = {name_key(f"{kind} group"): kind for kind in NAMED_KINDS}
_KIND_DECLARATIONS = {name_key(kind): kind for kind in NAMED_KINDS}
_RELATIONS = {name_key(relation): relation for relation in (*RELATIONS, ALIAS, DISTINCT)} | {
    name_key(spelling): relation
    for spelling, relation in {"aliases": ALIAS, "favored by": "favoured by", "fertilizer": "fertiliser"}.items()
}
_DEFINING = ("affects", ALIAS)
# What a bare name stands for when entities of several kinds bear it.
_PRECEDENCE = (*NAMED_KINDS, "carrier", "family", "thing", "group")


def relation_of(row: Row) -> str:
    return _relation(row["relation"])


@functools.lru_cache(maxsize=4096)
def _relation(typed: str) -> str:
    return _RELATIONS.get(name_key(typed), typed.lower().replace("_", " "))


def declares_kind(row: Row) -> bool:
    """Rows such as "okra, is a, crop" give a name its kind, and are no fact."""
    return relation_of(row) == "is a" and any(
        name_key(row["object"]) in kinds for kinds in (_GROUP_DECLARATIONS, _KIND_DECLARATIONS)
    )


def each(rows: Iterable[Row], step: Callable[[Row], object]) -> Iterator[Fault]:
    """One row's fault does not stop the others."""
    for row in rows:
        try:
            step(row)
        except RowError as error:
            yield row.fault(str(error))


class Entities:
    def __init__(self) -> None:
        self.names: dict[Name, None] = {Name(name_of(BANNED), BANNED): None}
        self.first_rows: dict[str, Row] = {}
        self._by_key = {("group", "", name_key(name_of(BANNED))): BANNED}  # (kind, crop, key)
        self._member_kinds = {BANNED: "active"}
        self._taken_from: dict[tuple[str, str], int] = {}  # (crop, key): the first layer that may not make it an alias
        self._suggestions: dict[tuple[str, str], str] = {}

    def declare(self, rows: Sequence[Row]) -> Iterator[Fault]:
        """Learn kinds, then aliases, so that the order of rows and files does not matter."""
        by_relation = defaultdict(list)
        for row in rows:
            if not row.removes or relation_of(row) == ALIAS:
                by_relation[relation_of(row)].append(row)
        for row in by_relation["is a"]:
            if member_kind := _GROUP_DECLARATIONS.get(name_key(row["object"])):
                self._member_kinds[self.named("group", row["subject"], row)] = member_kind
        for row in by_relation["is a"]:
            if not (row["implied"] or row.layer) and (kind := self._kind_declared(row)):
                self.named(kind, row["subject"], row)
        for row in by_relation["variety of"]:
            self.named("variety", row["subject"], row)
        aliases = sorted(by_relation[ALIAS], key=lambda row: (row.layer, not row.removes))
        alias_keys = {name_key(alias) for row in aliases for alias in names(row["object"])}
        implied = self._implied(rows)
        for (kind, name), row in implied.items():
            if name_key(name) not in alias_keys:
                self.named(kind, name, row)
        self._note_subjects(rows)
        yield from each((row for row in aliases if not row["crop"]), self._apply_aliases)
        for (kind, name), row in implied.items():
            if kind != "problem":  # which may be an alias on one crop
                self.named(kind, name, row)
        yield from each((row for row in aliases if row["crop"]), self._apply_aliases)

    def find(self, name: str, kind: str = "", crop: str = "") -> str:
        key = name_key(name)
        for one in (kind,) if kind else _PRECEDENCE:
            if found := (crop and self._by_key.get((one, crop, key))) or self._by_key.get((one, "", key)):
                return found
        return ""

    def bearers(self, name: str, crop: str) -> list[str]:
        """Of every kind."""
        return [found for kind in _PRECEDENCE if (found := self.find(name, kind, crop))]

    def named(self, kind: str, name: str, row: Row, crop: str = "") -> str:
        """The entity of this kind and name, made if it is new."""
        if not (found := self.find(name, kind, crop)):
            found = self._by_key[kind, "", name_key(name)] = entity(kind, name)
            self.names[Name(name, found)] = None
            self.first_rows[found] = row
        return found

    def add_free_aliases(self, found: str, aliases: Iterable[str]) -> None:
        """Those that name nothing else of its kind."""
        for alias in aliases:
            if self._by_key.setdefault((kind_of(found), "", name_key(alias)), found) == found:
                self.names[Name(alias, found)] = None

    def crop(self, name: str) -> str:
        if name and not self.find(name, "crop"):
            raise RowError(
                f'the crop "{name}" is not known{self.suggestion(name, "crop")}; '
                f"correct it, or add the row: {name}, is a, crop"
            )
        return name and name_of(self.find(name, "crop"))

    def suggestion(self, name: str, kind: str) -> str:
        # Each search reads every name, so only the first hundred unknown names get one.
        if (name, kind) not in self._suggestions and len(self._suggestions) < 100:
            known = [one.name for one in self.names if kind_of(one.entity) == kind and one.name != name]
            close = process.extractOne(name, known, scorer=fuzz.ratio, processor=str.lower, score_cutoff=80)
            self._suggestions[name, kind] = f' (did you mean "{close[0]}"?)' if close else ""
        return self._suggestions.get((name, kind), "")

    def subject(self, row: Row) -> str:
        name, crop, relation = row["subject"], self.crop(row["crop"]), relation_of(row)
        if not name_key(name):
            raise RowError(f'"{name}" is no name')
        if not crop and relation in (ALIAS, "is a") and (group := self.find(name, "group")):
            return group
        kind = RELATIONS[relation].subject if relation in RELATIONS else "thing"
        if kind == "crop":
            return self.find(name, "variety") or entity("crop", self.crop(name))
        if kind == "thing":
            found = (crop and self.find(name, "problem", crop)) or self.find(name, crop=crop)
            if found and not (crop and kind_of(found) == "group"):
                return found
            kind = "problem" if crop else kind
        return self.named(kind, name, row, crop)

    def _kind_declared(self, row: Row) -> str | None:
        """By "okra, is a, crop", or by "okra, is a, vegetable" where that is a crop group."""
        kind = _KIND_DECLARATIONS.get(name_key(row["object"]))
        if not kind and (row["crop"] or not self.find(row["subject"], "group")):
            kind = self._member_kinds.get(self.find(row["object"], "group"))
        return kind

    def _implied(self, rows: Sequence[Row]) -> dict[tuple[str, str], Row]:
        """Kinds and names that give way to an alias: "corn" in an overlay is the starter's maize."""
        found: dict[tuple[str, str], Row] = {}
        crops_by_use = not any(kind == "crop" for kind, _, _ in self._by_key)
        for row in rows:
            if row.removes:
                continue
            relation = RELATIONS.get(relation_of(row))
            if relation_of(row) == "is a" and (row["implied"] or row.layer):
                if kind := self._kind_declared(row):
                    found.setdefault((kind, row["subject"]), row)
            elif relation and relation.subject == "problem" and not row["crop"]:
                found.setdefault(("problem", row["subject"]), row)
            if crops_by_use:
                ends = [(relation.subject, row["subject"]), (relation.object, row["object"])] if relation else []
                for kind, name in [("crop", row["crop"]), *ends]:
                    if kind == "crop" and name_key(name) and not self.find(name, "variety"):
                        found.setdefault((kind, name), row)
        return found

    def _note_subjects(self, rows: Sequence[Row]) -> None:
        """A source may use its own alias as a subject, unless that row defines a problem of that name."""
        used = {
            (row["crop"], row["subject"], row.layer + (relation_of(row) not in _DEFINING))
            for row in rows
            if not row.removes and (row["crop"] or not row["implied"])
        }
        for crop, subject, layer in used:
            for scope in ("", name_of(self.find(crop, "crop"))):
                key = scope, name_key(subject)
                self._taken_from[key] = min(layer, self._taken_from.get(key, layer))

    def _apply_aliases(self, row: Row) -> None:
        subject, crop = self.subject(row), self.crop(row["crop"])
        kind, faults = kind_of(subject), []
        for alias in filter(name_key, names(row["object"])):
            key = name_key(alias)
            bearer = self._by_key.get((kind, crop, key))
            if row.removes:
                if bearer != subject or key == name_key(name_of(subject)):
                    faults.append(f'"{alias}" is no alias of {name_of(subject)}{crop and f" on {crop}"} to remove')
                    continue
                del self._by_key[kind, crop, key]
                for name in [name for name in self.names if (name.entity, name.crop) == (subject, crop)]:
                    if name_key(name.name) == key:
                        del self.names[name]
                continue
            # Else every row about that other problem would become a row about this one.
            if kind == "problem" and self._taken_from.get((crop, key), row.layer + 1) <= row.layer:
                bearer = bearer or self.find(alias, kind) or entity(kind, alias)
            if bearer and bearer != subject:
                faults.append(f'the alias "{alias}" already names {name_of(bearer)}')
            else:
                self._by_key[kind, crop, key] = subject
                self.names[Name(alias, subject, crop)] = None
        if faults:
            raise RowError("; ".join(faults))
