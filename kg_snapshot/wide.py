"""Turns a row of a wide table into triples.

Only signs are split. No rule can tell, in every language, that "Not in flower." belongs to the spray before it, so
a cell of advice or conditions stays one fact.
"""

from collections.abc import Iterator

import regex

from fieldassist.safety.pesticides import names_pesticide
from fieldassist.text import FUNCTION_WORDS, capitalised
from kg_snapshot.layouts import WIDE_RELATIONS
from kg_snapshot.rows import Row

_ADVICE = ("managed by", "prevented by", "treated with")
_BULLET = regex.compile(r"^(?:[-–•*·]|\d{1,2}[.)]) ")
_SIGN_END = regex.compile(
    r"(?:(?<=;) |(?<=[；。])|(?<=(?:\p{Ll}{2}|[\d)])[.!?])(?<!\b(?:approx|ca|cf|cv|spp?|var|vs)\.) (?=\p{Lu}))"
    r"(?![^()]*\))"
)
# A clause that leans on the one before it.
_LEANS = regex.compile(
    r"(?i)(?:but|however|unlike|except|unless|although|though|whereas|otherwise|only|not?|nor|never|neither|and|or"
    r"|it|its|they|their|this|these|those|such)\b|但|而|不|无"
)
_DENIES = regex.compile(r"(?i)\b(?:not?|never|without)\b|n['’]t\b")


def joined(cell: str) -> str:
    """One line. A line break before a new item becomes a semicolon, and one within a sentence a space."""
    if "\n" not in cell:
        return cell
    text, *lines = cell.split("\n")
    for line in lines:
        unfinished = not text[-1].isalnum() or text.rpartition(" ")[2].lower() in FUNCTION_WORDS
        new_item = _BULLET.match(line) or line[0].isupper()
        text += f"{';' if new_item and not unfinished else ''} {_BULLET.sub('', line)}"
    return _BULLET.sub("", text)


def signs(cell: str) -> list[str]:
    found: list[str] = []
    for clause in filter(None, map(str.strip, _SIGN_END.split(joined(cell)))):
        # "No spots; rings; or mould" and "Not seen: rings; mould" deny all of their lists.
        governed = found and found[-1].endswith((";", "；")) and (":" in found[-1] or _DENIES.search(found[-1]))
        if found and (governed or _LEANS.match(clause)):
            found[-1] += f" {clause}"
        else:
            found.append(clause)
    return [capitalised(sign.rstrip(";；")) for sign in found if sign.strip(";；")]


def names(cell: str) -> list[str]:
    return [name for name in map(str.strip, regex.split(r"[;；\n]", cell)) if name]


def triples(row: Row, relations: dict[str, str]) -> Iterator[Row]:
    """`relations` are the mapping's own, each with this row's cell."""
    subject = joined(row["problem"] or row["subject"])
    shared = {"crop": joined(row["crop"]), "reviewed": row["reviewed"], "source": joined(row["source"])}
    if row["problem"]:
        yield row.stating(subject, "affects", shared["crop"], implied="yes", **shared)
    cells = [(relation, row[column]) for column, relation in WIDE_RELATIONS.items() if row[column]]
    caution = joined(row["caution"])
    for relation, cell in [*cells, *relations.items()]:
        if relation == "managed by" and names_pesticide(cell):
            relation = "treated with"
        more = {"caution": caution} if relation in _ADVICE else {}
        split = signs if relation == "symptom" else names if relation in ("alias", "is a", "caused by") else None
        for target in split(cell) if split else [joined(cell)]:
            yield row.stating(subject, relation, target, **shared, **more)
    if caution and not any(relation in _ADVICE for relation, _ in cells):
        yield row.stating(subject, "warning", caution, **shared)
