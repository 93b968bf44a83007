"""Decides which entity each name in the sources stands for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import BANNED, NAMED_KINDS, RELATIONS, entity, kind_of, name_of
from fieldassist.text import name_key
from kg_snapshot.sources import Fault, Row

_GROUP_DECLARATIONS = {name_key(f"{kind} group"): kind for kind in NAMED_KINDS}
_KIND_DECLARATIONS = {name_key(kind): kind for kind in NAMED_KINDS}
_RELATIONS = {name_key(relation): relation for relation in (*RELATIONS, "alias")}
# What a bare name stands for when entities of several kinds bear it.
_PRECEDENCE = (*NAMED_KINDS, "carrier", "family", "thing", "group")


class RowError(ValueError):
    pass


def relation_of(row: Row) -> str:
    return _RELATIONS.get(name_key(row["relation"]), row["relation"].lower())


def declares_kind(row: Row) -> bool:
    """Rows such as "okra, is a, crop" give a name its kind, and are no fact."""
    return relation_of(row) == "is a" and name_key(row["object"]) in _GROUP_DECLARATIONS | _KIND_DECLARATIONS


class Entities:
    def __init__(self) -> None:
        self.names: dict[Name, None] = {}
        self._by_key: dict[tuple[str, str, str], str] = {}  # (kind, crop, key)
        self._member_kinds = {self.named("group", name_of(BANNED)): "active"}

    def declare(self, rows: Sequence[Row]) -> Iterator[Fault]:
        """Learn kinds, then aliases, so that the order of rows and files does not matter."""
        by_relation = defaultdict(list)
        for row in rows:
            by_relation[relation_of(row)].append(row)
        for row in by_relation["is a"]:
            if member_kind := _GROUP_DECLARATIONS.get(name_key(row["object"])):
                self._member_kinds[self.named("group", row["subject"])] = member_kind
        for row in by_relation["is a"]:
            kind = _KIND_DECLARATIONS.get(name_key(row["object"]))
            if not kind and (row["crop"] or not self.find(row["subject"], "group")):
                kind = self._member_kinds.get(self.find(row["object"], "group"))
            if kind:
                self.named(kind, row["subject"])
        for row in by_relation["variety of"]:
            self.named("variety", row["subject"])
        for row in sorted(by_relation["alias"], key=lambda row: bool(row["crop"])):
            try:
                self._add_aliases(row)
            except RowError as error:
                yield row.fault(str(error))

    def find(self, name: str, kind: str = "", crop: str = "") -> str:
        keys = ((each, scope, name_key(name)) for each in ([kind] if kind else _PRECEDENCE) for scope in (crop, ""))
        return next((self._by_key[key] for key in keys if key in self._by_key), "")

    def named(self, kind: str, name: str, crop: str = "") -> str:
        """The entity of this kind and name, made if it is new."""
        if not (found := self.find(name, kind, crop)):
            found = self._by_key[kind, "", name_key(name)] = entity(kind, name)
            self.names[Name(name, found)] = None
        return found

    def crop(self, name: str) -> str:
        if name and not self.find(name, "crop"):
            raise RowError(f'the crop "{name}" is not known; correct it, or add the row: {name}, is a, crop')
        return name_of(self.find(name, "crop"))

    def subject(self, row: Row) -> str:
        name, crop, relation = row["subject"], self.crop(row["crop"]), relation_of(row)
        if not name_key(name):
            raise RowError(f'"{name}" is no name')
        if not crop and relation in ("alias", "is a") and (group := self.find(name, "group")):
            return group
        kind = RELATIONS[relation].subject if relation in RELATIONS else "thing"
        if kind == "crop":
            return self.find(name, "variety") or entity("crop", self.crop(name))
        if kind == "thing":
            found = (crop and self.find(name, "problem", crop)) or self.find(name, crop=crop)
            if found and not (crop and kind_of(found) == "group"):
                return found
            kind = "problem" if crop else kind
        return self.named(kind, name, crop)

    def _add_aliases(self, row: Row) -> None:
        subject, crop = self.subject(row), self.crop(row["crop"])
        for alias in filter(name_key, map(str.strip, row["object"].split(";"))):
            bearer = self._by_key.setdefault((kind_of(subject), crop, name_key(alias)), subject)
            if bearer != subject:
                raise RowError(f'the alias "{alias}" already names {name_of(bearer)}')
            self.names[Name(alias, subject, crop)] = None
