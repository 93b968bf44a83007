"""The typed core of the graph. IT's own relations need no entry here.

An entity's id is `kind:name`. Symptoms, conditions and controls are entities named by their sentence.
"""

from dataclasses import dataclass

NAMED_KINDS = ("crop", "problem", "variety", "product", "active", "region", "organism")
SENTENCE_KINDS = ("symptom", "condition", "control", "note")
BANNED = "group:banned active"
REGISTER_DATE = "register date"  # of `register:COUNTRY`, once for each source


def entity(kind: str, name: str) -> str:
    return f"{kind}:{name}"


def kind_of(entity_id: str) -> str:
    return entity_id.partition(":")[0]


def name_of(entity_id: str) -> str:
    return entity_id.partition(":")[2]


@dataclass(frozen=True)
class Relation:
    subject: str  # the kind that an undeclared subject is taken for
    object: str
    heading: str
    wording: str = "{object}"  # of a fact that has no text of its own
    phrases: tuple[str, ...] = ()  # other ways in which a question may name it


# In the order in which an answer gives them: non-chemical steps come before sprays.
RELATIONS = {
    "is a": Relation("thing", "group", "Kind", "{subject} is classed as: {object}."),
    "affects": Relation("problem", "crop", "Hosts", "{subject} affects {object}.", ("attacks", "infects", "gets")),
    "caused by": Relation("problem", "organism", "Cause", "{subject} is caused by {object}.", ("causes", "due to")),
    "results from": Relation("problem", "condition", "Cause"),
    "symptom": Relation("problem", "symptom", "Signs"),
    "looks like": Relation(
        "problem",
        "problem",
        "Look-alikes",
        "{subject} can look like {object}.",
        ("confused with", "resembles"),
    ),
    "favoured by": Relation("problem", "condition", "Conditions"),
    "spread by": Relation(
        "problem",
        "carrier",
        "Spread",
        "{subject} is spread by {object}.",
        ("transmitted by", "carried by", "borne"),
    ),
    "scouted by": Relation("problem", "control", "Scouting"),
    "managed by": Relation("problem", "control", "Do now"),
    "prevented by": Relation("problem", "control", "Prevent"),
    "treated with": Relation("problem", "control", "Pesticides"),
    "warning": Relation("problem", "note", "Note"),
    "family": Relation("crop", "family", "Family", "{subject} belongs to the {object} family.", ("belongs to",)),
    "temperature": Relation(
        "crop",
        "quantity",
        "Temperature",
        "{subject} grows best at {object}.",
        ("heat", "cold", "warm", "cool"),
    ),
    "soil pH": Relation(
        "crop",
        "quantity",
        "Soil pH",
        "{subject} grows best at a soil pH of {object}.",
        ("acid soil", "alkaline"),
    ),
    "days to harvest": Relation(
        "thing",
        "quantity",
        "Days to harvest",
        "{subject} takes about {object} from planting to harvest.",
        ("matures", "duration", "ready", "quickest", "growing season"),
    ),
    "fertiliser": Relation("crop", "control", "Fertiliser"),
    "seed rate": Relation("crop", "control", "Seed rate"),
    "sowing time": Relation("crop", "control", "Sowing time"),
    "variety of": Relation("variety", "crop", "Varieties", "{subject} is a variety of {object}."),
    "resists": Relation("variety", "problem", "Resists", "{subject} resists {object}.", ("resistant to",)),
    "grown in": Relation("thing", "region", "Grown in", "{subject} is grown in {object}.", ("suited to",)),
}


def heading(relation: str) -> str:
    return RELATIONS[relation].heading if relation in RELATIONS else "Also"


def place(relation: str) -> int:
    return list(RELATIONS).index(relation) if relation in RELATIONS else len(RELATIONS)


def is_advice(relation: str) -> bool:
    """IT's own relations count as advice, whose words may not change at all."""
    return relation not in RELATIONS or RELATIONS[relation].object in ("control", "note")
