"""Reads an order's measures, and turns each doubt about one into a question."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction

import regex

from fieldassist.knowledge.records import LabelUse
from fieldassist.measures.numbers import NUMBER, MeasureError, TwoReadings, plain
from fieldassist.measures.rates import Rate, read_rate
from fieldassist.measures.units import (
    LITRE,
    UNIT,
    Amount,
    Customs,
    Form,
    NeedsCustom,
    System,
    bounded,
    local_units,
    read_amount,
    system_named,
)
from fieldassist.tank.order import Order, TankError, Unclear
from fieldassist.text import listed

TANKS = (Fraction(1, 10), 50_000)  # litres
LARGEST_AREA = 10**9  # square metres
_QUESTIONS = {
    "rate": "What rate does the label give? For example 2 L/ha, or 30 g per 10 L.",
    "tank": "How much does the tank hold? For example 15 L.",
    "area": "How large is the area? For example 0.5 ha.",
    "water": "How much water does your sprayer put on? For example 200 L/ha, 10 tanks per acre, or 500 m² per tank. "
    "To find out, spray a tank of plain water and measure the ground that it covers.",
    "local_area": "How large is one, in m², ha or acres?",
}
_USUAL_UNITS = {
    "rate": ("L/ha", "kg/ha", "ml/acre", "g/acre", "ml/L", "g/L"),
    "tank": ("L", "US gal", "imperial gal"),
    "area": ("ha", "acres", "m²"),
    "water": ("L/ha", "L/acre", "US gal/acre"),
    "local_area": ("m²", "ha", "acres"),
}
_HEDGE = regex.compile(r"\b(?:it is|it's|its|about|around|roughly|here) | here$")
_EQUALS = regex.compile(r" ?[=] ?| (?:is|are|equals?|makes?|per|to|in) ")
_SYSTEMS: dict[str, System] = {"us": "US", "imperial": "imperial"}
_FORMS: dict[str, Form] = {"liquid": "liquid", "solid": "solid"}
_CHOICES = {"system": list[str](_SYSTEMS.values()), "form": list[str](_FORMS.values())}


class Inputs:
    def __init__(self, order: Order) -> None:
        self.order = order
        for field, known in (("system", _SYSTEMS), ("form", _FORMS)):
            if (typed := getattr(order, field)) and typed.lower() not in known:
                raise self.asking(field, f"Is it {' or '.join(_CHOICES[field])}?", _CHOICES[field])
        named = system_named(" ; ".join(text[:200] for text in (order.rate, order.tank, order.water)))
        self._customs = Customs(_SYSTEMS.get(order.system.lower(), named), _FORMS.get(order.form.lower()))
        if len(local := local_units(order.rate, order.area, order.water)) > 1:
            raise TankError(f"Use one local unit of area, not {listed(sorted(local))}; or use m², ha or acres.")
        if local and order.local_area:
            self._customs = replace(self._customs, local_area=self._local_area(*local))

    def asking(self, field: str, question: str, values: Sequence[str] = ()) -> Unclear:
        return Unclear(question, field, self.order.offering(field, dict(zip(values, values, strict=True))))

    def tank(self) -> Amount:
        tank = self._amount("tank", "volume")
        if not TANKS[0] <= tank.size <= TANKS[1]:
            raise self.asking("tank", f"A tank may hold from 0.1 to {TANKS[1]} L, not {tank}. {_QUESTIONS['tank']}")
        return tank

    def area(self) -> Amount | None:
        area = self._amount("area", "area", "tanks") if self.order.area else None
        if area and area.size > LARGEST_AREA:
            raise self.asking("area", f"The area may be {LARGEST_AREA // 10**4} ha at most. {_QUESTIONS['area']}")
        return area

    def water(self) -> Rate:
        """As a volume for an area, however it was put."""
        if regex.fullmatch(rf"{NUMBER} ?{UNIT}", plain(typed := self.order.water[:200])):
            bases = dict.fromkeys(["ha", "acre", *filter(None, [self.order.area])])
            options = [f"{typed} per {basis}" for basis in bases]
            raise self.asking("water", f"Is the water {listed(options, 'or')}?", options)
        with self._reading("water"):
            given = read_rate(self.order.water, self._customs)
            spray, land = sorted([Amount(given.low, given.unit), given.per], key=lambda one: one.unit.kind == "area")
            if given.low != given.high or land.unit.kind != "area" or spray.unit.kind not in ("volume", "tanks"):
                raise MeasureError(f'"{typed}" is not one volume for an area.')
        if spray.unit.kind == "tanks":
            spray = Amount(spray.number * self.tank().number, self.tank().unit)
        return Rate(spray.number, spray.number, spray.unit, land)

    def rate(self, label: Rate | None) -> Rate:
        """The user's own. One for each tank becomes one for that volume."""
        with self._reading("rate", [label.units] if label else ()):
            rate = read_rate(self.order.rate, self._customs)
            if not rate.is_for_spraying and not (
                rate.per.unit.kind == "tanks" and rate.unit.kind in ("mass", "volume")
            ):
                raise MeasureError(f'"{self.order.rate}" is not an amount of product for an area or a volume of water.')
        if rate.per.unit.kind == "tanks":
            return replace(rate, per=Amount.of(rate.per.number * self.tank().size, LITRE))
        return rate

    def label_rate(self, use: LabelUse) -> Rate | None:
        """None where it is not stated."""
        if not use.rate:
            return None
        try:
            rate = read_rate(use.rate, replace(use.customs, form=self._customs.form))
        except MeasureError as error:
            if isinstance(error, NeedsCustom) and error.custom == "form":
                raise self.asking("form", str(error), _CHOICES["form"]) from None
            rate = None
        if not (rate and rate.is_for_spraying):
            raise TankError(
                f'The label\'s rate, "{use.rate}", is not a plain amount for an area or a volume of water, '
                "so I cannot work out a tank from it. Follow the label."
            )
        return rate

    def _local_area(self, unit: str) -> Fraction:
        """From "2500 m2", or from "4 bighas = 1 acre" either way round."""
        with self._reading("local_area"):
            typed = _HEDGE.sub("", bounded(self.order.local_area))
            sides = [side if regex.match(rf"{NUMBER}|an? ", side) else f"1 {side}" for side in _EQUALS.split(typed)]
            amounts = [read_amount(side, replace(self._customs, local_area=Fraction(1))) for side in sides]
            counts = [amount.number for amount in amounts if amount.unit.name == unit] or [Fraction(1)]
            sizes = [amount for side, amount in zip(sides, amounts, strict=True) if not local_units(side)]
            if len(sizes) != 1 or sizes[0].unit.kind != "area" or len(amounts) > 1 + (unit in local_units(typed)):
                raise MeasureError(f'"{self.order.local_area}" is not the size of a {unit}.')
        return sizes[0].size / counts[0]

    def _amount(self, field: str, *kinds: str) -> Amount:
        with self._reading(field):
            amount = read_amount(typed := getattr(self.order, field), self._customs)
            if amount.unit.kind not in kinds:
                raise MeasureError(f'"{typed}" is no {kinds[0]}.')
        return amount

    @contextmanager
    def _reading(self, field: str, units: Sequence[str] = ()) -> Iterator[None]:
        if not (typed := getattr(self.order, field).strip()):
            raise self.asking(field, _QUESTIONS[field])
        try:
            if regex.fullmatch(NUMBER, bounded(typed)):
                options = [f"{typed} {unit}" for unit in units or _USUAL_UNITS[field]]
                raise self.asking(field, f'"{typed}" has no unit. Is it {listed(options, "or")}?', options)
            yield
        except TwoReadings as doubt:
            number = rf"(?<![\d.,]){regex.escape(doubt.typed)}(?![\d])"
            spelt = {shown: regex.sub(number, one, plain(typed), count=1) for shown, one in doubt.readings.items()}
            raise Unclear(str(doubt), field, self.order.offering(field, spelt)) from None
        except NeedsCustom as doubt:
            raise self.asking(doubt.custom, str(doubt), _CHOICES.get(doubt.custom, ())) from None
        except MeasureError as error:
            raise self.asking(field, f"{error} {_QUESTIONS[field]}") from None
