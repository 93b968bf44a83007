"""`fieldassist tank`."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from fieldassist import Assistant
from fieldassist.cli import display
from fieldassist.cli.console import out, print_json, say
from fieldassist.safety.labels import label_text
from fieldassist.tank import Mix, Order, TankError, Unclear, calculate
from fieldassist.text import one_line
from fieldassist.understanding.conversation import picked


def tank(
    product: Annotated[list[str] | None, typer.Argument(help="A name or registration.", metavar="[PRODUCT]")] = None,
    crop: Annotated[str, typer.Option(help="Needed with a product from the register.")] = "",
    target: Annotated[str, typer.Option(help="The pest or disease, where the rate depends on it.")] = "",
    rate: Annotated[str, typer.Option(help='"2 L/ha" or "30 g per 10 L". By default, the label row\'s.')] = "",
    tank: Annotated[str, typer.Option(help='What the tank holds: "15 L".')] = "",
    area: Annotated[str, typer.Option(help='"0.5 ha" or "2 acres", for the totals.')] = "",
    water: Annotated[str, typer.Option(help='What the sprayer puts on: "200 L/ha" or "10 tanks/acre".')] = "",
    system: Annotated[str, typer.Option(help="US or imperial, for gallons, pints and fluid ounces.")] = "",
    form: Annotated[str, typer.Option(help="liquid or solid, for ounces and percentages.")] = "",
    local_area: Annotated[str, typer.Option(help='The size of your bigha, kanal or the like: "2500 m2".')] = "",
    row: Annotated[str, typer.Option(help="A label row's id, where several fit.")] = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Work out how much product goes in each tank, and in all.

    \b
    fieldassist tank Fictol --crop potato --tank "15 L" --water "300 L/ha" --area "1 acre"
    fieldassist tank --rate "30 g per 10 L" --tank "16 L"
    """
    typed = (" ".join(product or []), crop, target, rate, tank, area, water, row, system, form, local_area)
    order, assistant = Order(*map(one_line, typed)), Assistant()
    # A rate read from the pack needs no set-up. A named product does, or a ban on it would go unseen.
    register = assistant.parts.router.register if order.product or order.row else None
    at_keyboard = sys.stdin.isatty() and sys.stdout.isatty() and not as_json
    while True:
        try:
            _show(calculate(order, register), as_json)
            return
        except TankError as error:
            _show_error(error, as_json, at_keyboard)
            if not (isinstance(error, Unclear) and at_keyboard and (reply := one_line(display.ask_for_reply()))):
                raise typer.Exit(2 if isinstance(error, Unclear) else 1) from None
            label = picked(reply, list(error.options))
            order = error.options[label] if label else replace(order, **{error.field: reply})


def _show(mix: Mix, as_json: bool) -> None:
    if as_json:
        print_json({"status": "answered", **mix.to_json()})
        return
    for heading, lines in mix.sections().items():
        out.print(f"{heading}:", style="bold green")
        for line in lines:
            out.print(f"- {line}", style="bold" if heading == "Mix" else "", soft_wrap=True)


def _show_error(error: TankError, as_json: bool, at_keyboard: bool) -> None:
    asked, rows = error if isinstance(error, Unclear) else None, list(map(label_text, error.uses))
    options = {label: getattr(order, asked.field) for label, order in asked.options.items()} if asked else {}
    if as_json:
        about = {"status": "clarify", "field": asked.field, "options": options} if asked else {"status": "refused"}
        print_json({**about, "message": str(error), "label_rows": rows})
        return
    for number, text in enumerate(rows, start=1):
        say(f"Row {number}: {text}")
    say(str(error), "bold cyan" if asked else "red")
    if asked and at_keyboard:
        for label in options:
            say(f"  {label}")
    elif asked:
        flag = f"--{asked.field.replace('_', '-')} " * (asked.field != "product")
        choices = [f'{flag}"{value}"' + f" ({label})" * (asked.field == "row") for label, value in options.items()]
        say(f"Give it as: {' or '.join(choices) or flag.strip() or 'PRODUCT'}")
