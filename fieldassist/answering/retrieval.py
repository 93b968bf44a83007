"""The paths that could answer a question about one subject on one crop."""

from collections.abc import Callable

from fieldassist.answering.outline import Enquiry
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import RELATIONS, kind_of, name_of
from fieldassist.method.filtering import Path, weigh
from fieldassist.safety.register import Register
from fieldassist.understanding.request import Request

CONTROLS = ("managed by", "prevented by", "treated with")
_CAUSES = ("caused by", "results from")
# For each intent: the question at its plainest, and the relations that answer it.
INTENTS = {
    "control": ("How do I control {}?", (*CONTROLS, "warning")),
    "prevent": ("How do I prevent {}?", ("prevented by",)),
    "symptoms": ("What are the symptoms of {}?", ("symptom",)),
    "cause": ("What causes {}?", _CAUSES),
    "conditions": ("What conditions favour {}?", ("favoured by",)),
    "spread": ("How does {} spread?", ("spread by",)),
    "scout": ("How do I scout for {}?", ("scouted by",)),
    "compare": ("What can be confused with {}?", ("looks like",)),
    "overview": ("Tell me about {}.", (*_CAUSES, "symptom", *CONTROLS)),
    "crop_facts": (
        "Tell me about {}.",
        ("family", "temperature", "soil pH", "days to harvest", "resists", "grown in"),
    ),
    "fertiliser": ("What fertiliser does {} need?", ("fertiliser",)),
    "seed_rate": ("What is the seed rate of {}?", ("seed rate",)),
    "sowing": ("When do I sow {}?", ("sowing time",)),
}
_OVERVIEW_DEPTH = {"symptom": 2, "managed by": 2}


def _fits(intent: str) -> Callable[[Fact], bool]:
    relations = INTENTS[intent][1]
    if intent == "overview":
        return lambda fact: (
            fact.relation not in RELATIONS
            or (fact.relation in relations and fact.rank < _OVERVIEW_DEPTH.get(fact.relation, 1))
        )
    return lambda fact: fact.relation in relations or (intent == "crop_facts" and fact.relation not in RELATIONS)


def title(subject: str, crop: str) -> str:
    return f"{name_of(subject)} on {crop}" if crop and kind_of(subject) == "problem" else name_of(subject)


def candidate_paths(knowledge: Knowledge, subject: str, crop: str, intent: str) -> list[Path]:
    """All of the subject's own facts, since an intent can be misread, and what lies one hop beyond them."""
    fits, graph = _fits(intent), knowledge.graph
    paths = [
        Path((fact,), fits(fact)) for fact in graph.facts(subject, crop) if fact.relation not in ("is a", "affects")
    ]
    if intent in ("control", "prevent"):
        paths += [Path(hops, False) for hops in graph.onward(subject, crop, ["spread by", "caused by"], CONTROLS[:2])]
    return paths


def _asked_for(path: Path, intent: str, request: Request | None) -> float:
    """The classifier's whole belief that this kind of fact is asked for, not only its first choice."""
    if not (request and request.detail and request.reading.intent == intent):
        return float(path.fits_intent)
    return sum(
        belief for other, belief in request.reading.intents.items() if other in INTENTS and _fits(other)(path.end)
    )


def enquire(
    knowledge: Knowledge, register: Register, subject: str, crop: str, intent: str, request: Request | None
) -> Enquiry | None:
    """None where nothing on record is of the kind asked for. With no request, the plain question serves."""
    found = candidate_paths(knowledge, subject, crop, intent)
    paths = [path for path in found if all(map(register.allows, path.facts))]
    if not any(path.fits_intent for path in paths):
        return None
    plain = INTENTS[intent][0].format(title(subject, crop))
    warnings = [path.end for path in paths if path.end.relation == "warning"]
    question, detail = (request.question, request.detail) if request and request.detail else (plain, "")
    weighing = weigh(knowledge, paths, question, plain, detail, [_asked_for(path, intent, request) for path in paths])
    return Enquiry(subject, crop, question, weighing, warnings, [path for path in found if path not in paths])
