"""The three tables of the French E-Phy export, known by their headers and read whatever their columns' order."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from fieldassist.text import name_key, one_line
from kg_snapshot.grids import Line
from kg_snapshot.rows import Fault, Origin, Row, RowError

TABLE = "E-Phy table"  # the cell that marks such a row
LONGEST_CELL = 10_000
_PRODUCT = {"registration": "numero AMM", "product": "nom produit", "actives": "Substances actives"}
_REQUIRED = {
    "uses": _PRODUCT
    | {
        "use": "identifiant usage",
        "state": "etat usage",
        "dose": "dose retenue",
        "unit": "dose retenue unite",
        "days": "delai avant recolte jour",
        "most": "nombre max d'application",
        "last day": "date fin utilisation",
        "conditions": "condition emploi",
        "water": "ZNT aquatique (en m)",
        "arthropods": "ZNT arthropodes non cibles (en m)",
        "plants": "ZNT plantes non cibles (en m)",
    },
    "products": _PRODUCT | {"state": "Etat d'autorisation", "withdrawal": "Date de retrait du produit"},
    "substances": {"active": "Nom substance active", "state": "Etat d'autorisation", "variants": "Variant"},
}
_OPTIONAL = {
    "type": "type produit",
    "other names": "seconds noms commerciaux",
    "range": "gamme usage",
    "restrictions": "restrictions usage libelle",
    "short use": "identifiant usage lib court",
    "first stage": "stade cultural min (BBCH)",
    "last stage": "stade cultural max (BBCH)",
    "harvest stage": "delai avant recolte bbch",
    "interval": "intervalle minimum entre applications (jour)",
    "decided": "date decision",
    "first authorised": "Date de première autorisation",
}
_SIGNS = {"uses": "etat usage", "products": "Date de retrait du produit", "substances": "Nom substance active"}


def table_of(header: Sequence[str] | RowError) -> str:
    """Blank for any other table."""
    keys = {name_key(cell[:100]) for cell in header} if not isinstance(header, RowError) else set()
    return next((table for table, sign in _SIGNS.items() if name_key(sign) in keys), "")


def read_rows(lines: Iterable[Line], origin: Origin, values: dict[str, str]) -> Iterator[Row | Fault]:
    """`lines` start with the header. `values` are a mapping file's, such as the register's date."""
    (line, header), *body = lines
    assert not isinstance(header, RowError)
    table, keys = table_of(header), [name_key(cell[:100]) for cell in header]
    if missing := [name for name in _REQUIRED[table].values() if name_key(name) not in keys]:
        yield Fault(origin, line, f"as E-Phy's table of {table}, the header lacks: {', '.join(missing)}")
        return
    wanted = (_REQUIRED[table] | _OPTIONAL).items()
    places = {ours: keys.index(name_key(theirs)) for ours, theirs in wanted if name_key(theirs) in keys}
    width = max(index for index, key in enumerate(keys) if key) + 1  # every line ends in a semicolon
    clean: dict[str, str] = {}  # which also makes equal cells share one string
    for line, cells in body:
        if isinstance(cells, RowError):
            yield Fault(origin, line, str(cells))
        elif len(cells) < width or any(cells[width:]):
            yield Fault(origin, line, f"this row has {len(cells)} cells, but the header has {width}")
        elif max(map(len, cells)) > LONGEST_CELL:
            yield Fault(origin, line, f"a cell is longer than {LONGEST_CELL} characters")
        else:
            for cell in (cells[index] for index in places.values()):
                if cell not in clean:
                    clean[cell] = one_line(unicodedata.normalize("NFC", cell))
            own = {ours: clean[cells[index]] for ours, index in places.items() if cells[index]}
            yield Row(origin, line, {TABLE: table, **values, **own})
