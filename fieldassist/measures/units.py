"""Amounts of volume, mass and area."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, NamedTuple

import regex

from fieldassist.measures.numbers import NUMBER, MeasureError, plain, read_number, shown

Kind = Literal["volume", "mass", "area", "tanks"]
System = Literal["US", "imperial"]
Form = Literal["liquid", "solid"]
Unsettled = Literal["system", "form", "local_area"]
LONGEST = 200  # characters


class Unit(NamedTuple):
    name: str
    kind: Kind
    size: Fraction  # in litres, kilograms or square metres

    @property
    def is_metric(self) -> bool:
        return self.name in ("ml", "cl", "L", "hl", "mg", "g", "kg", "m²", "ha")


class NeedsCustom(MeasureError):
    """The unit's size hangs on one of the `Customs`."""

    def __init__(self, custom: Unsettled, typed: str) -> None:
        questions = {
            "system": f'Is "{typed}" the US measure or the imperial one? They differ.',
            "form": f'"{typed}" may be by volume or by weight. Is the product a liquid or a solid?',
            "local_area": f"The size of a {typed} differs from place to place. How large is one, in m², ha or acres?",
        }
        super().__init__(questions[custom])
        self.custom = custom


@dataclass(frozen=True)
class Customs:
    """What settles the units that have more than one size."""

    system: System | None = None
    form: Form | None = None
    local_area: Fraction | None = None  # square metres in a bigha, or whichever local unit is used
    points: bool = False  # a point is known to be the decimal mark


ML, LITRE = Unit("ml", "volume", Fraction(1, 1000)), Unit("L", "volume", Fraction(1))
GRAM, KILOGRAM = Unit("g", "mass", Fraction(1, 1000)), Unit("kg", "mass", Fraction(1))
SQUARE_METRE, HECTARE = Unit("m²", "area", Fraction(1)), Unit("ha", "area", Fraction(10_000))
POUND = Unit("lb", "mass", Fraction("0.45359237"))
OUNCE = Unit("oz by weight", "mass", POUND.size / 16)
SQUARE_FOOT = Unit("sq ft", "area", Fraction("0.3048") ** 2)
ACRE = Unit("acre", "area", 43_560 * SQUARE_FOOT.size)
TANK = Unit("tank", "tanks", Fraction(1))
_GALLONS = {"US": Fraction("3.785411784"), "imperial": Fraction("4.54609")}
_LITRES = "lit(?:re|er)s?"
_SQUARE = r"(?:sq\.? ?|square )"
SPRAYERS = r"(?:(?:knap ?sack|back ?pack|spray)(?: (?:sprayer|tank|pump))?|sprayer|tank(?:ful)?|pump|load|fill)"
_FIXED = {
    rf"mls?|cc|cm3|milli ?{_LITRES}": ML,
    "cl": Unit("cl", "volume", Fraction(1, 100)),
    rf"l|lts?|ltrs?|lits?|{_LITRES}": LITRE,
    rf"hl|hecto{_LITRES}": Unit("hl", "volume", Fraction(100)),
    "mg|milligram(?:me)?s?": Unit("mg", "mass", Fraction(1, 10**6)),
    "g|gms?|grms?|gram(?:me)?s?": GRAM,
    "kgs?|kilos?|kilogram(?:me)?s?": KILOGRAM,
    "lbs?|pounds?": POUND,
    "(?:oz|ounces?) (?:by weight|wt|dry)|(?:dry|wt) (?:oz|ounces?)": OUNCE,
    rf"m\^?2|{_SQUARE}(?:m|mt|mtrs?|met(?:re|er)s?)": SQUARE_METRE,
    "ha|hect|hectares?|hectors?": HECTARE,
    "ac|acres?|acers?": ACRE,
    rf"ft\^?2|{_SQUARE}(?:ft|foot|feet)": SQUARE_FOOT,
    rf"yd\^?2|{_SQUARE}(?:yds?|yards?)": Unit("sq yd", "area", 9 * SQUARE_FOOT.size),
    rf"{SPRAYERS}s?": TANK,
}
# How many make a US gallon, and an imperial one.
_OF_A_GALLON = {
    "gals?|gallons?": ("gal", 1, 1),
    "qts?|quarts?": ("qt", 4, 4),
    "pts?|pints?": ("pt", 8, 8),
    r"(?:fl\.? ?|fluid )(?:oz|ounces?)": ("fl oz", 128, 160),
}
_SYSTEMS: dict[str, System] = {r"us|u\.s\.?|american": "US", r"imp\.?|imperial|uk|british": "imperial"}
_SYSTEM = "|".join(_SYSTEMS)
_OUNCES = "oz|ounces?"
_LOCAL = """bigha beegha biga biswa kanal marla katha kattha guntha gunta cent decimal ropani feddan dunam dunum manzana
tarea rai mu cuerda arpent morgen jerib""".split()
_LOCALS = rf"(?:{'|'.join(_LOCAL)})s?"
_SPOONS = "tsp|tbsp|(?:tea|table) ?spoon(?:ful)?s?|spoons?|caps?|capfuls?|lids?|cups?|sachets?|packets?|scoops?"
_OF_GALLONS = "|".join(_OF_A_GALLON)
_CUSTOMARY = rf"(?:(?:{_SYSTEM}) ?)?(?:{_OF_GALLONS})(?: \((?:{_SYSTEM})\))?"
UNIT = rf"(?:{_CUSTOMARY}|{'|'.join(_FIXED)}|{_OUNCES}|{_LOCALS}|{_SPOONS})(?![\p{{L}}\d])"


@dataclass(frozen=True)
class Amount:
    number: Fraction
    unit: Unit

    @classmethod
    def of(cls, size: Fraction, unit: Unit) -> "Amount":
        return cls(size / unit.size, unit)

    @property
    def size(self) -> Fraction:
        """In litres, kilograms or square metres."""
        return self.number * self.unit.size

    def text(self, *, down: bool = False) -> str:
        plural = "s" * (self.unit in (ACRE, TANK) and self.number > 1)
        return f"{shown(self.number, down=down)} {self.unit.name}{plural}"

    def __str__(self) -> str:
        return self.text()


def system_named(text: str) -> System | None:
    """The system that the text gives to a gallon, quart, pint or fluid ounce, unless it names both."""
    pattern = r"\b(?:{0}) ?(?:{1})\b|\b(?:{1}) \((?:{0})\)"
    named = [
        system
        for spelling, system in _SYSTEMS.items()
        if regex.search(pattern.format(spelling, _OF_GALLONS), plain(text))
    ]
    return named[0] if len(named) == 1 else None


def local_units(*texts: str) -> set[str]:
    """Those of no fixed size that the texts name."""
    found = regex.findall(rf"(?<!\p{{L}}|per ){_LOCALS}\b|(?<=per )(?!cent){_LOCALS}\b", " ".join(texts).lower())
    return {unit.removesuffix("s") for unit in found}


def read_unit(typed: str, customs: Customs) -> Unit:
    """Text that matches UNIT."""
    for spelling, unit in _FIXED.items():
        if regex.fullmatch(spelling, typed):
            return unit
    if regex.fullmatch(_OUNCES, typed):
        if not customs.form:
            raise NeedsCustom("form", typed)
        return OUNCE if customs.form == "solid" else read_unit("fl oz", customs)
    for spelling, (name, us, imperial) in _OF_A_GALLON.items():
        if regex.search(spelling, typed):
            if not (system := system_named(typed) or customs.system):
                raise NeedsCustom("system", typed)
            return Unit(f"{system} {name}", "volume", _GALLONS[system] / (us if system == "US" else imperial))
    if regex.fullmatch(_LOCALS, typed):
        if not customs.local_area:
            raise NeedsCustom("local_area", typed.removesuffix("s"))
        return Unit(typed.removesuffix("s"), "area", customs.local_area)
    raise MeasureError(f'"{typed}" is no exact measure. Use ml or g.')


def kind_of_unit(typed: str) -> Kind:
    """Known even where the size is not. Ounces and spoons count as volume."""
    try:
        return read_unit(typed, Customs("US", "liquid", Fraction(1))).kind
    except MeasureError:
        return "volume"


def bounded(text: str) -> str:
    if len(text) > LONGEST:
        raise MeasureError(f"A measure may have {LONGEST} characters at most.")
    return plain(text).rstrip(".")


def positive(text: str, customs: Customs) -> Fraction:
    if not (number := read_number(text, points=customs.points)):
        raise MeasureError("A measure must be more than zero.")
    return number


def read_amount(text: str, customs: Customs) -> Amount:
    if not (found := regex.fullmatch(rf"(?:({NUMBER})[ -]?|an? )({UNIT})", bounded(text))):
        raise MeasureError(f'"{text}" is not one number with a unit.')
    return Amount(positive(found[1] or "1", customs), read_unit(found[2], customs))
