"""From an order to a mix: which rate, and whether the label allows it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from fieldassist.knowledge.records import LabelUse
from fieldassist.measures.numbers import MeasureError
from fieldassist.measures.rates import Rate, read_rate
from fieldassist.tank.inputs import Inputs
from fieldassist.tank.mix import Mix
from fieldassist.tank.order import Order, TankError, Unclear
from fieldassist.tank.rows import label_rows

if TYPE_CHECKING:
    from fieldassist.safety.register import Register

USUAL_WATER = (Fraction(50, 10_000), Fraction(2500, 10_000))  # litres on a square metre
STRONG = Fraction(1, 10)  # of the tank
SMALLEST_MEASURE = Fraction(1, 1000)  # a millilitre or a gram
_MEASURED = {"volume": "by volume", "mass": "by weight"}


def calculate(order: Order, register: "Register | None" = None) -> Mix:
    """Raises `Unclear` with a question where anything is missing or has two meanings, and `TankError` to refuse."""
    uses = label_rows(order, register) if register else []
    try:
        mix = _mix(Inputs(order), uses)
    except TankError as error:
        if not isinstance(error, Unclear) or error.field in ("rate", "form"):  # those may quote the label's rate
            error.uses = uses
        raise
    return replace(mix, notes=(*mix.notes, *(register.notices(uses) if register and uses else ())))


def excess(use: LabelUse, rate: str, water: str = "") -> str:
    """Why a rate goes against the row. Blank where it does not, or where the two cannot be compared."""
    inputs = Inputs(Order(rate=rate, water=water))
    try:
        if label := use.dose:
            _checked(inputs, inputs.rate(label), label)
    except TankError as error:
        return "" if isinstance(error, Unclear) else str(error)
    return ""


def _mix(inputs: Inputs, uses: Sequence[LabelUse]) -> Mix:
    order, label = inputs.order, inputs.label_rate(uses[0]) if uses else None
    rate = label if label and not order.rate else inputs.rate(label)
    notes = _checked(inputs, rate, label) if label else ["This rate is yours, and is not checked against any label."]
    if rate.low != rate.high:
        ends = {str(end): end.spelt() for end in (replace(rate, high=rate.low), replace(rate, low=rate.high))}
        raise Unclear(f"The rate is a range, {rate}. Which rate will you use?", "rate", order.offering("rate", ends))
    tank, area = inputs.tank(), inputs.area()
    needs_water = rate.per.unit.kind == "area" or (area and area.unit.kind == "area")
    water = inputs.water() if needs_water or order.water else None
    mix = Mix(uses[0].product if uses else order.product, rate, tank, water, area, tuple(uses))
    if mix.strength >= 1:
        raise TankError("That would be more product than the tank holds. Check the rate and the water volume.")
    return replace(mix, notes=tuple(dict.fromkeys([*notes, *_cautions(mix)])))


def _checked(inputs: Inputs, rate: Rate, label: Rate) -> list[str]:
    if rate.unit.kind != label.unit.kind:
        raise TankError(
            f"The label measures this product {_MEASURED[label.unit.kind]} ({label}), and {rate} is "
            f"{_MEASURED[rate.unit.kind]}. One cannot be turned into the other."
        )
    scale, given = Fraction(1), str(rate)
    if rate.per.unit.kind != label.per.unit.kind:
        water = inputs.water()
        scale, given = water.most if label.per.unit.kind == "area" else 1 / water.most, f"{rate} in {water} of water"
    if rate.most * scale > label.most:
        raise TankError(f"{given} is over the label's rate of {label}. Do not use more than the label allows.")
    return [f"{given} is under the label's rate of {label}, and may not work."] * (rate.least * scale < label.least)


def _cautions(mix: Mix) -> Iterator[str]:
    if mix.water:
        yield from (doubt for use in mix.uses if (doubt := _against_label(mix.water, mix.rate, use)))
        if not USUAL_WATER[0] <= mix.water.most <= USUAL_WATER[1]:
            yield f"{mix.water} is an unusual volume of water. Check it."
    if mix.strength > STRONG:
        yield "Over a tenth of this mix is product. Check the rate and the water volume."
    if min(amount.size for amount in (mix.per_tank, mix.last_tank) if amount) < SMALLEST_MEASURE:
        yield "An amount under 1 ml or 1 g needs a syringe or a fine scale."
    if not mix.area:
        yield "Give the area too, for the number of tanks and the total."


def _against_label(water: Rate, rate: Rate, use: LabelUse) -> str:
    try:
        stated = read_rate(use.water_volume, use.customs)
    except MeasureError:
        return ""
    if (stated.unit.kind, stated.per.unit.kind) != ("volume", "area") or stated.least <= water.most <= stated.most:
        return ""
    label = use.dose
    if (
        label
        and label.per.unit.kind == rate.per.unit.kind == "volume"
        and rate.most * water.most > label.most * stated.most
    ):
        raise TankError(f"{water} at this strength puts on more product than the label's {stated} of water allows.")
    return f"The label asks for {stated} of water, not {water}."
