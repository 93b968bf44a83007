"""The captions by which a photo is matched to what has no photos."""

from collections import defaultdict

from fieldassist.knowledge.records import Fact, Tables
from fieldassist.knowledge.schema import kind_of, name_of
from fieldassist.photos.subjects import ANY_PLANT, HEALTHY, Captioned

_NO_PLANT = """a person; a face; a hand; a crowd; a dog; a cat; a cow; a horse; a bird; a wild animal; a car; a tractor;
    a motorcycle; a train; an aeroplane; a boat; a building; a street; a room; a kitchen; a bathroom; furniture; a lamp;
    a cooked meal; a drink; a bottle; a packet; a tool; a machine; a computer; a toy; clothes; a shoe; people playing
    sport; a sign; a page of text; a screenshot; a chart; a drawing; a wall; a floor; cloth; bare soil; stones; the sky;
    the sea; snow; an abstract pattern; random noise; an object"""
_ANY_PLANT = ("a leaf", "a diseased leaf", "a plant", "a crop in a field", "fruit on a plant", "a tree")


def photo_index(tables: Tables) -> list[Captioned]:
    signs: dict[tuple[str, str], list[Fact]] = defaultdict(list)
    for fact in tables.facts:
        if fact.relation == "symptom":
            signs[fact.crop, fact.subject].append(fact)
    pairs = sorted({(name_of(fact.object), fact.subject) for fact in tables.facts if fact.relation == "affects"})
    covered = {crop for crop, _ in pairs}
    others = {name_of(name.entity) for name in tables.names if kind_of(name.entity) == "crop"} - covered
    return [
        *(Captioned("", "", (f"a photo of {' '.join(thing.split())}.",)) for thing in _NO_PLANT.split(";")),
        *(Captioned("", ANY_PLANT.problem, (f"a photo of {thing}.",)) for thing in _ANY_PLANT),
        *(Captioned(crop, "", (f"a photo of a {crop} leaf.",)) for crop in sorted(others)),
        *(Captioned(crop, HEALTHY, (f"a photo of a healthy {crop} leaf.",)) for crop in sorted(covered)),
        *(_problem(crop, name_of(problem), signs[crop, problem] or signs["", problem]) for crop, problem in pairs),
    ]


def _problem(crop: str, name: str, signs: list[Fact]) -> Captioned:
    first = min(signs, key=lambda fact: fact.order, default=None)
    by_name = f"a photo of a {crop} {(first and first.part) or 'plant'} with {name}."
    by_sign = [f"a photo of a {crop} plant with {name}: {first.text}"] if first else []
    return Captioned(crop, name, (by_name, *by_sign))
