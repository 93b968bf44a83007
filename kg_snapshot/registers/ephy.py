"""Makes label uses of the French E-Phy export. Its tables are joined on the AMM number."""

import csv
import functools
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal
from pathlib import Path

import regex

from fieldassist.knowledge.records import LabelUse, active_names
from fieldassist.text import fold, name_key
from kg_snapshot.entities import each
from kg_snapshot.labels import Labels
from kg_snapshot.registers import french
from kg_snapshot.registers.ephy_tables import TABLE
from kg_snapshot.registers.names import RegisterNames
from kg_snapshot.rows import Fault, Row, RowError

NAMES = Path(__file__).with_name("ephy_names.tsv")
COUNTRY, SOURCE = "France", "ANSES E-Phy"
_IN_FORCE = ("autorise", "autorise (provisoire)")
_WITHDRAWN = ("retrait", "retire")
_NO_PESTICIDES = ("MFSC", "MELANGE")  # fertilisers, and mixtures of two other products
_ZONES = {"water": "aquatique", "arthropods": "arthropodes non cibles", "plants": "plantes non cibles"}
_BRACKETS = r"(?<brackets>\((?:[^()]|(?&brackets))*\))"
_ACTIVE = regex.compile(rf"(?P<french>.*?) ?(?P<english>{_BRACKETS}) ?(?P<strength>\d[^()]*)?")
_FOOTNOTE = regex.compile(r" \(\d\)$")
_ALIASES = {"Copper compounds": ["copper"], "Sulphur": ["soufre"]}


class Ephy:
    def __init__(self, rows: Sequence[Row], names: RegisterNames, labels: Labels) -> None:
        self._names, self._labels = names, labels
        self._tables: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            if row["type"] not in _NO_PESTICIDES:
                self._tables[row[TABLE]].append(row)
        self._first = next(iter(self._tables["uses"]), rows[0])  # a mapping file's values are read from it
        self._products = {row["registration"]: row for row in self._tables["products"]}
        self._unapproved = {row["active"] for row in self._tables["substances"] if row["state"] == "NON_INSCRITE"}
        self._wholes: dict[str, LabelUse] = {}
        self._unmatched: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._first_unmatched: dict[tuple[str, str], Row] = {}
        self._latest = ""

    def add_all(self) -> Iterator[Fault]:
        yield from each(self._tables["uses"], self._add_use)
        with_uses = set(self._wholes)
        yield from each((row for number, row in self._products.items() if number not in with_uses), self._add_product)
        for row in self._tables["substances"]:
            self._labels.add_aliases(row["active"], [*_parts(row["variants"]), *_ALIASES.get(row["active"], [])])
        yield from each([self._first], self._add_date)
        yield from self._report()

    def _add_product(self, row: Row) -> None:
        """Known by name, so that a question on it gets "withdrawn" and not "not in this register"."""
        self._labels.put(self._whole(row), row)

    def _add_use(self, row: Row) -> None:
        # Two headers are swapped in some exports, so the use's name is the cell that looks like one.
        name = next((row[column] for column in ("use", "short use") if "*" in row[column]), row["use"])
        whole = self._whole(row)
        if not name:
            raise RowError("the use has no name")
        self._latest = max(self._latest, _day(row["decided"]))
        stages = [
            f"{word} BBCH {row[end]}" for word, end in (("from", "first stage"), ("to", "last stage")) if row[end]
        ]
        use = replace(
            whole,
            rate=f"{dose} {row['unit']}".strip() if (dose := _number(row["dose"])).strip("0.") else "",
            pre_harvest_interval=_days(row["days"]) or (row["harvest stage"] and f"BBCH {row['harvest stage']}"),
            conditions=_sentences(
                row["conditions"],
                row["days"] and row["harvest stage"] and f"Délai avant récolte : BBCH {row['harvest stage']}",
                whole.conditions,
            ),
            buffer_zones="; ".join(f"ZNT {zone}: {_number(row[key])} m" for key, zone in _ZONES.items() if row[key]),
            most_applications=_number(row["most"]),
            application_interval=_days(row["interval"]) or french.interval(row["conditions"]),
            growth_stages=" ".join(stages),
            withdrawn=_is_withdrawn(row) or whole.withdrawn,
            last_day=_day(row["last day"]),
            listed_as=name,
        )
        for crop, targets in self._scope(use, row).items():
            self._labels.put(replace(use, crop=crop, target="; ".join(targets)), row, apart=True)

    def _scope(self, use: LabelUse, row: Row) -> dict[str, list[str]]:
        """Our crops that the use is for, each with our problems. What is not matched stays blank."""
        parts = [_FOOTNOTE.sub("", part.strip()) for part in use.listed_as.split("*")]  # crop, treatment, target
        theirs, target = parts[0], parts[-1]

        def note(what: str, detail: str) -> None:
            if not use.withdrawn:
                self._unmatched[what, theirs][detail] += 1
                self._first_unmatched.setdefault((what, theirs), row)

        if (crops := self._names.crops(theirs)) is None:
            note("crop", theirs)
            return {"": []}
        limits = french.limits(row["conditions"])
        only = [found for clause in limits.only if (found := self._names.crops_in(clause)) is not None]
        excluded = {crop for clause in limits.excluded for crop in self._names.crops_in(clause) or ()}
        kept = [crop for crop in crops if crop not in excluded and (not only or any(crop in one for one in only))]
        unread = [clause for clause in limits.strict if self._names.crops_in(clause) is None]
        if crops and (unread or not kept):
            note("limit", (unread or limits.only or limits.excluded)[0][:40].strip())
        scope = {crop: None if unread else self._names.targets(target, crop) for crop in kept}
        if not unread and any(found is None and self._names.has_problems(crop) for crop, found in scope.items()):
            note("target", target)
        return {crop: found or [] for crop, found in scope.items()} or {"": []}

    def _whole(self, row: Row) -> LabelUse:
        """What holds for all of a product's uses."""
        if not name_key(row["product"]):
            raise RowError("the product's name may not be blank")
        if not row["registration"].isalnum():  # reformatted, it would miss its product's withdrawal
            raise RowError(f'"{row["registration"]}" is no AMM number; use the export as it came')
        if (number := row["registration"]) not in self._wholes:
            listed = self._products.get(number)
            own = listed or row
            actives = _actives(own["actives"])
            unapproved = [f"{active} : NON_INSCRITE" for active in active_names(actives) if active in self._unapproved]
            self._latest = max(self._latest, _day(own["first authorised"]))
            self._wholes[number] = LabelUse(
                id="",
                product=own["product"],
                crop="",
                target="",
                country=self._first["country"] or COUNTRY,
                source=self._first["source"] or SOURCE,
                registration=number,
                actives=actives,
                conditions=_sentences(own["restrictions"], own["range"] and f"Gamme : {own['range']}", *unapproved),
                resistance_groups=_groups(actives),
                withdrawn=bool(listed and _is_withdrawn(listed)) or "est interdite" in own["restrictions"],
                other_names="; ".join(_parts(own["other names"])),
                reviewed=self._first.reviewed,
            )
        return self._wholes[number]

    def _add_date(self, row: Row) -> None:
        if self._wholes:
            self._labels.add_date(next(iter(self._wholes.values())), row["register date"] or self._latest)

    def _report(self) -> Iterator[Fault]:
        def warning(message: str) -> Fault:
            return Fault(self._first.origin, 0, message, warning=True)

        if not self._first["register date"]:
            yield warning(
                f"the export bears no date, so its latest decision's is used ({self._latest or 'none'}); "
                'in a mapping file, give: values.register-date = "YYYY-MM-DD"'
            )
        if not self._products:
            yield warning("without E-Phy's table of products, those withdrawn as a whole are not known to be")
        elif absent := sorted(set(self._wholes) - set(self._products)):
            yield warning(f"AMM numbers that the table of products lacks ({len(absent)}): {', '.join(absent[:10])}")
        wordings = {
            "crop": 'the crop "{name}" is not mapped, so its uses are not offered ({count})',
            "target": 'on "{name}", these targets are not mapped for every crop: {details}',
            "limit": 'on "{name}", uses are not offered because their conditions limit them ({count}): {details}',
        }
        for (what, name), counts in self._unmatched.items():
            details = "; ".join(f"{detail} ({count})" for detail, count in counts.most_common())
            message = wordings[what].format(name=name, count=counts.total(), details=details)
            yield self._first_unmatched[what, name].fault(message, warning=True)


def _is_withdrawn(row: Row) -> bool:
    if (state := fold(row["state"])) not in (*_IN_FORCE, *_WITHDRAWN):
        raise RowError(f'the state "{row["state"]}" is neither authorised nor withdrawn')
    return state in _WITHDRAWN


def _parts(cell: str) -> list[str]:
    return list(dict.fromkeys(part.strip().replace(";", ",") for part in cell.split("|") if name_key(part)))


def _sentences(*parts: str) -> str:
    return " ".join(part if part.endswith(".") else f"{part}." for part in parts if part)


def _number(cell: str) -> str:
    """A spreadsheet in French may have made the export's points commas. It has no mark between thousands."""
    if cell and not regex.fullmatch(r"\d+(?:[.,]\d+)?(?:E-?\d{1,2})?", cell):
        raise RowError(f'"{cell}" is no number')
    return cell and f"{Decimal(cell.replace(',', '.')).normalize():f}"


def _days(cell: str) -> str:
    return cell and f"{_number(cell)} days"


@functools.cache
def _day(cell: str) -> str:
    try:
        return cell and date.fromisoformat("-".join(reversed(cell[:10].split("/")))).isoformat()
    except ValueError:
        raise RowError(f'"{cell}" is no date, such as 31/12/2026') from None


def _actives(cell: str) -> str:
    """The English name first, as questions and bans have it: "Sulphur 800.0 g/kg (soufre)"."""
    actives = []
    for part in _parts(cell):
        if found := _ACTIVE.fullmatch(part):
            english, own = found["english"][1:-1], found["french"]
            part = " ".join(filter(None, [english, found["strength"], f"({own})" * (fold(own) != fold(english))]))
        actives.append(part)
    return "; ".join(actives)


@functools.cache
def _known_groups() -> dict[str, str]:
    with NAMES.with_name("resistance_groups.tsv").open(encoding="utf-8", newline="") as file:
        return {name_key(row["active"]): row["group"] for row in csv.DictReader(file, delimiter="\t")}


def _groups(actives: str) -> str:
    """The export has none."""
    found = [_known_groups().get(name_key(active), "") for active in active_names(actives)]
    known = "; ".join(dict.fromkeys(filter(None, found)))
    return known and f"{known} (model-written, {'' if all(found) else 'for some of its actives, '}not the register's)"
