"""Invented varieties and relations for training, since the starter has too few kinds of query."""

import csv
import random
from pathlib import Path

from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.schema import name_of
from fieldassist_export.questions.synthetic import invented_word

_ATTRIBUTES = {
    "days to harvest": (60, 180, "days"),
    "plant height": (40, 250, "cm"),
    "yield": (2, 40, "t/ha"),
    "protein content": (6, 40, "%"),
    "seed price": (20, 900, "rupees"),
    "fruit weight": (20, 600, "g"),
    "year listed": (1985, 2026, ""),
    "rainfall": (300, 1500, "mm"),
}
_LINKS = {
    "grown in": [
        "Punjab",
        "highlands",
        "Rift Valley",
        "Bihar",
        "coastal plain",
        "dry zone",
        "Kenya",
        "north",
    ],
    "sold by": ["Greenfield Seeds", "farmers' union", "Agrico East", "state depot"],
    "endures": ["frost", "heat", "lodging", "shade", "hail", "poor soil"],
    "meant for": ["brewing", "export", "juice", "silage", "fresh market"],
    "has colour": ["red", "white", "purple", "golden"],
}
_PROBLEM_LINKS = {
    "eaten by": ["ladybirds", "lacewings", "spiders"],
    "peaks in": ["spring", "monsoon", "autumn"],
}


def write_fiction(starter: Tables, path: Path, rng: random.Random) -> None:
    pairs = [(fact.crop, name_of(fact.subject)) for fact in starter.facts if fact.relation == "affects"]
    rows = []
    for crop, problem in rng.sample(pairs, 300):
        variety = f"{invented_word(rng).title()} {rng.choice(['Gold', '', str(rng.randint(2, 999))])}".strip()
        others = [other for host, other in pairs if host == crop]
        links = {"variety of": [crop], "resists": [problem], "prone to": others, **_LINKS}
        rows += [("", variety, relation, rng.choice(names)) for relation, names in links.items()]
        rows += [
            ("", variety, name, f"{rng.randint(low, high)} {unit}") for name, (low, high, unit) in _ATTRIBUTES.items()
        ]
        rows += [(crop, problem, relation, rng.choice(names)) for relation, names in _PROBLEM_LINKS.items()]
    with path.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["crop", "subject", "relation", "object", "source"])
        table.writerows((*row, "fictional") for row in rows)
