"""What the calculator is asked, and its two ways of giving no figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fieldassist.errors import FieldassistError
from fieldassist.knowledge.records import LabelUse


@dataclass(frozen=True)
class Order:
    """All as typed, with units. What is blank and needed is asked for."""

    product: str = ""
    crop: str = ""
    target: str = ""
    rate: str = ""  # needed only where the label gives a range, or there is no label row
    tank: str = ""  # "15 L"
    area: str = ""  # "2 acres", or "3 tanks"
    water: str = ""  # "200 L/ha", "10 tanks/acre" or "500 m2 per tank"
    row: str = ""  # a label row's id
    system: str = ""  # of gallons, quarts, pints and fluid ounces: US or imperial
    form: str = ""  # for ounces and percentages: liquid or solid
    local_area: str = ""  # the size of one bigha, or of whichever local unit is used

    def offering(self, field: str, values: Mapping[str, str]) -> dict[str, "Order"]:
        """For each label, this order with that value in the field."""
        return {label: replace(self, **{field: value}) for label, value in values.items()}


class TankError(FieldassistError):
    """No mix may be given. `uses` are label rows to show with the reason."""

    uses: Sequence[LabelUse] = ()


class Unclear(TankError):
    """A question back. Go on with one of the `options`, or with the reply in the order's `field`."""

    def __init__(self, question: str, field: str, options: Mapping[str, Order] | None = None) -> None:
        super().__init__(question)
        self.field, self.options = field, dict(options or {})
