"""Finds the label rows that an order is for, and asks wherever they would differ."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fieldassist.knowledge.products import Product, bears
from fieldassist.knowledge.records import LabelUse
from fieldassist.knowledge.schema import entity, name_of
from fieldassist.safety.verdicts import some, unknown_name, verdict
from fieldassist.tank.order import Order, TankError, Unclear
from fieldassist.text import listed, mentions, name_key

if TYPE_CHECKING:
    from fieldassist.safety.register import Register

MOST_OPTIONS = 8


def label_rows(order: Order, register: "Register") -> list[LabelUse]:
    """Of one product, on one crop, with one rate. None where the laptop knows no label, and the user's must serve."""
    if order.row:
        if not (use := register.row(order.row)):
            raise TankError(f'No label row has the id "{order.row}".')
        if objection := register.objection(use):
            raise TankError(f"{objection} Do not use it.")
        return [use]
    crop = _crop(order, register)
    if not order.product:
        if not order.rate and register.exists:
            uses = _against(order, register, register.uses(crop), crop)
            listed_here = f" For this I have {some(use.product for use in uses)}." if uses else ""
            raise _which("product", f"Which product?{listed_here}", order, [str(Product.of(use)) for use in uses])
        return []
    found = verdict(register, order.product, crop)
    if found.finding == "absent":
        if similar := register.similar(order.product):
            raise _which("product", unknown_name(order.product, similar), order, similar)
        if not (register.exists and order.rate):
            return []
    if found.finding != "listed":
        raise TankError(" ".join(found.sentences))
    if not crop:
        if not (crops := sorted({use.crop for use in found.uses} - {""})):
            raise TankError(f"{order.product} is listed on no crop that I know. Follow its label.")
        raise _which("crop", f"Which crop is this on? It is listed on {some(crops)}.", order, crops)
    if not (uses := _against(order, register, found.uses, crop)):
        raise TankError(" ".join(verdict(register, order.product, crop, entity("problem", order.target)).sentences))
    return _one_rate(order, register, uses)


def _crop(order: Order, register: "Register") -> str:
    names = register.lexicon.lookup(name_key(order.crop), ["crop"])
    if len(crops := sorted({name_of(name.entity) for name in names})) > 1:
        raise _which("crop", f"Is it {listed(crops, 'or')}?", order, crops)
    return crops[0] if crops else order.crop


def _against(order: Order, register: "Register", uses: Sequence[LabelUse], crop: str) -> list[LabelUse]:
    """By one of our names for the problem, or by the register's own."""
    if not order.target:
        return list(uses)
    names = register.lexicon.lookup(name_key(order.target), ["problem"])
    meant = {name_of(name.entity) for name in names if name.crop in ("", crop)}
    return [use for use in uses if meant.intersection(use.targets) or mentions(use.listed_as, order.target)]


def _one_rate(order: Order, register: "Register", uses: list[LabelUse]) -> list[LabelUse]:
    # A namesake counts even where it is withdrawn, or for another crop: the pack in hand may be that one.
    namesakes = {use.registration: use for use in register.rows(order.product) if bears(use, order.product)}
    if len(namesakes) != 1 or not all(bears(use, order.product) for use in uses):
        products = list(dict.fromkeys(map(Product.of, [*uses, *namesakes.values()])))
        what = some((f"{product}: {product.actives or 'actives not stated'}" for product in products), MOST_OPTIONS)
        raise _which("product", f"Which product is it? Check the pack. {what}.", order, list(map(str, products)))
    if len({use.rate for use in uses}) == 1:
        return uses
    targets = [use.targets or [use.listed_as] for use in uses]
    if not order.target and any(own != targets[0] for own in targets):
        names = [name for own in targets for name in own]
        raise _which(
            "target", f"The rate depends on what you spray against. Is it {some(names, word='or')}?", order, names
        )
    rows = {f"row {number}": use.id for number, use in enumerate(uses, start=1)}
    doubt = Unclear("These rows give different rates. Which fits your field?", "row", order.offering("row", rows))
    doubt.uses = uses
    raise doubt


def _which(field: str, question: str, order: Order, values: Sequence[str]) -> Unclear:
    offered = list(dict.fromkeys(values))[:MOST_OPTIONS]
    return Unclear(question, field, order.offering(field, dict(zip(offered, offered, strict=True))))
