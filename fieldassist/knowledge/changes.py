"""What a technician would see change between two snapshots."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from fieldassist.knowledge.products import Product
from fieldassist.knowledge.records import Fact, LabelUse, Name
from fieldassist.knowledge.schema import BANNED, kind_of, name_of
from fieldassist.knowledge.snapshot import Snapshot, Table

_LABEL_FIELDS = {
    "actives": "actives",
    "rate": "rate",
    "pre_harvest_interval": "pre-harvest interval",
    "re_entry_interval": "re-entry interval",
    "buffer_zones": "buffer zones",
    "most_applications": "most applications",
    "application_interval": "interval between applications",
    "water_volume": "water volume",
    "resistance_groups": "resistance groups",
    "last_day": "last day of use",
    "other_names": "other names",
    "source": "source",
}
_ALWAYS_TOLD = ("actives", "rate", "pre-harvest interval", "re-entry interval")


def changes(old: Snapshot, new: Snapshot) -> list[str]:
    """One line for each change: bans first, then labels, facts and names. Parts that both share are not read."""
    before, after = _differing(old, new, "facts", Fact)
    bans = [f"Banned: {name}." for name in sorted(_banned(after) - _banned(before))]
    bans += [f"No longer banned: {name}." for name in sorted(_banned(before) - _banned(after))]
    return [
        *bans,
        *_labels(*_differing(old, new, "labels", LabelUse)),
        *_facts(*({fact for fact in facts if fact.object != BANNED} for facts in (before, after))),
        *_names(*_differing(old, new, "names", Name)),
    ]


def _differing[Row](old: Snapshot, new: Snapshot, table: Table, kind: type[Row]) -> tuple[set[Row], set[Row]]:
    before, after = set(old.rows(table, kind, unlike=new)), set(new.rows(table, kind, unlike=old))
    return before - after, after - before


def _banned(facts: set[Fact]) -> set[str]:
    return {name_of(fact.subject) for fact in facts if fact.object == BANNED}


def _review(old: Fact | LabelUse, new: Fact | LabelUse) -> list[str]:
    return ["now reviewed" if new.reviewed else "no longer reviewed"] * (old.reviewed != new.reviewed)


def _labels(before: set[LabelUse], after: set[LabelUse]) -> Iterator[str]:
    old, new = ({use.id: use for use in uses} for uses in (before, after))
    for use in sorted(
        (old | new).values(), key=lambda use: (not use.withdrawn, use.crop, use.product, use.target, use.id)
    ):
        what = f"{Product.of(use)} {use.purpose or 'as a whole'}, {use.country}"
        what += "".join(f" ({text})" for text in (use.growth_stages, use.conditions) if text)
        stated = {title: getattr(use, field) or "not stated" for field, title in _LABEL_FIELDS.items()}
        if use.id not in new:
            yield f"Label removed: {what}."
        elif use.withdrawn and not (use.id in old and old[use.id].withdrawn):
            yield f"Label withdrawn: {what}."
        elif use.id not in old or old[use.id].withdrawn > use.withdrawn:
            told = [
                f"{title} {value}" for title, value in stated.items() if value != "not stated" or title in _ALWAYS_TOLD
            ]
            yield f"Label added: {what}: {'; '.join(told)}."
        else:
            was = {title: getattr(old[use.id], field) or "not stated" for field, title in _LABEL_FIELDS.items()}
            edits = [f"{title} {value} (was {was[title]})" for title, value in stated.items() if value != was[title]]
            yield f"Label changed: {what}: {'; '.join(edits + _review(old[use.id], use)) or 'its spelling'}."


def _facts(before: set[Fact], after: set[Fact]) -> Iterator[str]:
    siblings: dict[tuple[str, str, str], tuple[dict[str, Fact], dict[str, Fact]]] = defaultdict(lambda: ({}, {}))
    for side, facts in enumerate((before, after)):
        for fact in sorted(facts, key=lambda fact: fact.order):
            siblings[fact.crop, fact.subject, fact.relation][side][fact.id] = fact
    for (crop, subject, relation), (old, new) in sorted(siblings.items()):
        where = f"{name_of(subject)}{crop and f' on {crop}'}, {relation}"
        gone, come = [old[key] for key in old if key not in new], [new[key] for key in new if key not in old]
        pairs = [(old[key], new[key]) for key in new if key in old]
        if [key for key in old if key in new] != [key for key in new if key in old]:
            yield f"Reordered: {where}."
        if len(gone) == len(come) == 1 and gone[0].rank == come[0].rank:  # a rewording has a new id
            pairs.append((gone.pop(), come.pop()))
        yield from (f"Removed: {where}: {fact.full_text}" for fact in gone)
        yield from (f"Added: {where}: {fact.full_text}" for fact in come)
        yield from (f"Changed: {where}: {_edit(was, now)}" for was, now in pairs if replace(was, rank=now.rank) != now)


def _edit(old: Fact, new: Fact) -> str:
    notes = [f'was "{old.full_text}"'] * (old.full_text != new.full_text)
    notes += [f"now {name_of(new.object)}"] * (old.object != new.object and not notes)
    notes += [f"source now {new.source}"] * (old.source != new.source)
    notes += [f"part now {new.part or 'not stated'}"] * (old.part != new.part)
    return f"{new.full_text} ({'; '.join(notes + _review(old, new)) or 'its spelling'})"


def _names(before: set[Name], after: set[Name]) -> Iterator[str]:
    """Other things show in their facts, but a crop may be known by its name alone."""
    for verb, names in (("removed", before), ("added", after)):
        for name in sorted(names, key=lambda name: (name.entity, name.crop, name.name)):
            if name.name != name_of(name.entity):
                yield f'Name {verb}: "{name.name}" for {name_of(name.entity)}{name.crop and f" on {name.crop}"}.'
            elif kind_of(name.entity) == "crop":
                yield f"Crop {verb}: {name.name}."
