"""Whether a named product may be used on a crop: listed, withdrawn, or not in this register."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from fieldassist.knowledge.products import Product, bears, parted, same_name
from fieldassist.knowledge.records import LabelUse
from fieldassist.knowledge.schema import name_of
from fieldassist.text import capitalised, listed

if TYPE_CHECKING:  # the calculator runs without the graph
    from fieldassist.safety.register import Register

MOST_NAMED = 12
MOST_OBJECTIONS = 3


class Verdict(NamedTuple):
    finding: Literal["listed", "barred", "not listed", "absent"]
    sentences: list[str]
    uses: Sequence[LabelUse] = ()  # those that may be offered


def some(names: Iterable[str], most: int = MOST_NAMED, word: str = "and") -> str:
    distinct = list(dict.fromkeys(names))
    return listed(distinct[:most] + [f"{len(distinct) - most} more"] * (len(distinct) > most), word)


def verdict(register: "Register", product: str, crop: str, problem: str = "") -> Verdict:
    """With no crop, of the product as a whole."""
    name, target, rows = capitalised(product), name_of(problem), register.rows(product)
    if register.is_banned(product):
        return Verdict("barred", [f"{name} is banned by your organisation. Do not use it."])
    if not rows:
        absent = [f"{name} is not in this register."] * register.exists
        return Verdict("absent", [*absent, register.no_row(crop, problem, [product])])
    fitting = [use for use in rows if crop in ("", use.crop) and (not target or target in use.targets)]
    use_words = " ".join(filter(None, [target and f"against {target}", crop and f"on {crop}"]))
    if uses := register.offered(fitting):
        return _listed(register, product, use_words, rows, uses)
    elsewhere = register.offered(rows)
    if fitting or not elsewhere:
        return _barred(register, product, fitting if elsewhere else [replace(use, crop="") for use in rows])
    sentences = [f"{name} is not listed for use {use_words}.", register.no_row(crop, problem, [product])]
    if here := [other for use in elsewhere if use.crop == crop for other in use.targets]:
        sentences.append(f"On {crop} it is listed against {some(here)}.")
    elif crops := sorted({use.crop for use in elsewhere} - {"", crop}):
        sentences.append(f"It is listed on {some(crops)}.")
    if unmatched := [
        f'"{use.listed_as}"' for use in elsewhere if use.crop in ("", crop) and use.listed_as and not use.target
    ]:
        sentences.append(f"It also has uses that are not matched to my names: {some(unmatched, 4)}.")
    return Verdict("not listed", sentences)


def _listed(register: "Register", product: str, use_words: str, rows: list[LabelUse], uses: list[LabelUse]) -> Verdict:
    subject = capitalised(product) if bears(uses[0], product) else f"A product with {product}"
    sentences = [f"{subject} is listed{use_words and f' for use {use_words}'} in {register.country}."]
    namesakes = [use for use in rows if bears(use, product)]
    if len(registrations := dict.fromkeys(use.registration for use in namesakes)) > 1:
        numbers = some(number or "none" for number in registrations)
        sentences.append(
            f"{len(registrations)} products bear this name: check the registration on the pack ({numbers})."
        )
        allowed = {use.registration for use in register.offered(namesakes)}
        sentences += _objections(
            register, [replace(use, crop="") for use in namesakes if use.registration not in allowed]
        )
    return Verdict("listed", sentences, uses)


def _barred(register: "Register", product: str, rows: Sequence[LabelUse]) -> Verdict:
    first, sentences = rows[0], _objections(register, rows)
    if not bears(first, product):
        sentences.insert(0, f"No product with {product} may be used{first.crop and ' for this'}.")
    elif not same_name(parted(product)[0], first.product):
        sentences.insert(0, f"{capitalised(product)} stands for {first.product}.")
    source = ", ".join(filter(None, [first.source, first.dated]))
    return Verdict("barred", [*sentences, f"Do not use it. Register: {source}."])


def _objections(register: "Register", barred: Sequence[LabelUse]) -> list[str]:
    """One for each product, from the row with the latest last day."""
    firsts = {Product.of(use): use for use in sorted(barred, key=lambda use: use.last_day)}
    objections = [register.objection(use) for use in list(firsts.values())[:MOST_OBJECTIONS]]
    more = len(firsts) - len(objections)
    return objections + [f"{more} more such products may not be used either."] * bool(more)


def unknown_name(product: str, similar: Sequence[str]) -> str:
    return f'"{product}" is not in this register. Do you mean {listed(similar, "or")}?'
