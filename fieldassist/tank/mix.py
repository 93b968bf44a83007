"""The arithmetic of a tank, in exact fractions, and its working."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from fieldassist.knowledge.records import LabelUse
from fieldassist.measures.numbers import shown
from fieldassist.measures.rates import Rate
from fieldassist.measures.units import GRAM, KILOGRAM, LITRE, ML, OUNCE, POUND, Amount, Customs, Unit, read_unit
from fieldassist.safety.labels import label_text


@dataclass(frozen=True)
class Mix:
    """`water` is set if the rate or the area needs it. The totals are None without an area."""

    product: str
    rate: Rate
    tank: Amount
    water: Rate | None = None
    area: Amount | None = None
    uses: tuple[LabelUse, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def strength(self) -> Fraction:
        """Litres or kilograms of product in a litre of spray."""
        return self.rate.most / self._litres_a_square_metre if self.rate.per.unit.kind == "area" else self.rate.most

    @property
    def per_tank(self) -> Amount:
        return self._product_in(self.tank)

    @property
    def total_water(self) -> Amount | None:
        """The volume of spray: water and product together."""
        if not self.area:
            return None
        each = self.tank.size if self.area.unit.kind == "tanks" else self._litres_a_square_metre
        return Amount.of(self.area.size * each, self.tank.unit)

    @property
    def total(self) -> Amount | None:
        return self._product_in(spray) if (spray := self.total_water) else None

    @property
    def full_tanks(self) -> int | None:
        return spray.size // self.tank.size if (spray := self.total_water) else None

    @property
    def last_water(self) -> Amount | None:
        """None also where the full tanks cover the area exactly."""
        rest = spray.size % self.tank.size if (spray := self.total_water) else 0
        return Amount.of(Fraction(rest), self.tank.unit) if rest else None

    @property
    def last_tank(self) -> Amount | None:
        return self._product_in(spray) if (spray := self.last_water) else None

    def sections(self) -> dict[str, list[str]]:
        """All of this must be shown."""
        sections = {
            "Mix": list(self._results()),
            "Working": list(self._working()),
            "Label rows": list(map(label_text, self.uses)),
            "Notes": list(self.notes),
        }
        return {heading: lines for heading, lines in sections.items() if lines}

    def to_json(self) -> dict[str, Any]:
        amounts = {
            name: getattr(self, name) for name in ("per_tank", "last_tank", "last_water", "total", "total_water")
        }
        return {
            "product": self.product or None,
            "rate": str(self.rate),
            "full_tanks": self.full_tanks,
            **{name: one and {"amount": float(one.number), "unit": one.unit.name} for name, one in amounts.items()},
            **{heading.lower().replace(" ", "_"): lines for heading, lines in self.sections().items()},
        }

    @property
    def _litres_a_square_metre(self) -> Fraction:
        assert self.water
        return self.water.most

    def _product_in(self, spray: Amount) -> Amount:
        size = self.strength * spray.size
        return _handy(size, self.rate.unit)

    def _results(self) -> Iterator[str]:
        product, full = self.product or "product", self.full_tanks
        if full != 0:
            yield f"Each full tank: {_dose(self.per_tank)} of {product}, made up with water to {self.tank}."
        if full:
            yield f"Tanks: {full} full{' and a part tank' * bool(self.last_tank)}."
        if (last := self.last_tank) and (spray := self.last_water):
            yield f"{'Last' if full else 'One'} part tank: {_dose(last)} of {product}, made up with water to {spray}."
        if total := self.total:
            yield f"Total for {self.area}: {_dose(total)} of {product} in {self.total_water} of spray."

    def _working(self) -> Iterator[str]:
        rate, tank, each = self.rate, self.tank, self.per_tank.text(down=True)
        units = [tank.unit, rate.unit, rate.per.unit, *([self.area.unit] if self.area else [])]
        units += [self.water.unit, self.water.per.unit] if self.water else []
        if sizes := [_metric(unit) for unit in dict.fromkeys(units) if not unit.is_metric and unit.kind != "tanks"]:
            yield f"Units: {'; '.join(sizes)}."
        if rate.per.unit.kind == "area":
            covered = Amount.of(tank.size / self._litres_a_square_metre, rate.per.unit)
            yield f"One tank covers {tank} ÷ {self.water} = {covered}."
            yield f"Product in it: {covered} × {rate} = {each}."
        else:
            yield f"Product in one tank: {tank} × {rate} = {each}."
        if (spray := self.total_water) and (total := self.total) and self.area:
            tanks = shown(spray.size / tank.size)
            yield f"Spray needed: {self.area} × {tank if self.area.unit.kind == 'tanks' else self.water} = {spray}."
            yield f"Tanks: {spray} ÷ {tank} = {tanks}. Product: {tanks} × {each} = {total.text(down=True)}."


def _handy(size: Fraction, like: Unit) -> Amount:
    """In the same system as the rate, and in the larger unit once there is one of it."""
    if like.is_metric:
        small, large = (ML, LITRE) if like.kind == "volume" else (GRAM, KILOGRAM)
    elif like.kind == "mass":
        small, large = OUNCE, POUND
    else:
        small, large = (read_unit(f"{like.name.split()[0].lower()} {name}", Customs()) for name in ("fl oz", "gal"))
    return Amount.of(size, large if size >= large.size else small)


def _dose(amount: Amount) -> str:
    """Rounded down, so that rounding never passes the label's rate."""
    metric = _handy(amount.size, LITRE if amount.unit.kind == "volume" else KILOGRAM)
    return amount.text(down=True) + ("" if amount.unit.is_metric else f" ({metric.text(down=True)})")


def _metric(unit: Unit) -> str:
    same = f"{shown(unit.size)} m²" if unit.kind == "area" else _handy(unit.size, ML if unit.kind == "volume" else GRAM)
    return f"1 {unit.name} = {same}"
