"""The tank calculator's form."""

import threading
from collections.abc import Iterator
from dataclasses import asdict

from fieldassist.app.desk import Desk
from fieldassist.app.forms import Ask, Form, Names, Outcome, Values

_FIRST_TO_READ = ("Mix", "Notes", "Label rows")
_HELP = [
    "Give each figure with its unit. Whatever is missing or unclear is asked for.",
    "The rate comes from the label row. Give one where the label has a range, or there is no row.",
    'Water is what your sprayer puts on: "200 L/ha", "10 tanks/acre" or "500 m2 per tank".',
]


def tank_form(desk: Desk, crop: str) -> Form:
    asks = [
        Ask("product", hint="name or registration number", wide=True),
        Ask("crop", crop),
        Ask("target", hint="pest or disease"),
        Ask("tank", hint="such as 15 L"),
        Ask("area", hint="such as 2 acres"),
        Ask("water", hint="such as 200 L/ha"),
        Ask("rate", hint="blank for the label's"),
        Ask("local_area", hint="the size of one, such as 1600 m2", wide=True, hidden=True),
    ]

    def names(stop: threading.Event) -> Iterator[Names]:
        yield desk.names(stop, offered_only=True)

    def work(values: Values, stop: threading.Event) -> Outcome:
        from fieldassist.safety.labels import label_text
        from fieldassist.tank import Order, TankError, Unclear, calculate

        keep = {name: values[name] for name in ("system", "form") if name in values}
        try:
            with desk.knowing(stop) as assistant:
                own_rate = values["rate"] and not values["product"]  # that needs no knowledge
                mix = calculate(Order(**values), None if own_rate else assistant.parts.router.register)
        except TankError as error:
            rows = list(map(label_text, error.uses))
            if not isinstance(error, Unclear):
                return Outcome(str(error), "fault", {"Label rows": rows})
            if error.field == "row":
                rows = [f"Row {number}: {row}" for number, row in enumerate(rows, start=1)]
            options = {label: asdict(order) for label, order in error.options.items()}
            return Outcome(str(error), sections={"Label rows": rows}, options=options, box=error.field, keep=keep)
        return Outcome(sections=dict.fromkeys(_FIRST_TO_READ, ()) | mix.sections(), keep=keep)

    return Form("Tank calculator", "calculates", asks, work, Outcome(sections={"How to fill it in": _HELP}), names)
