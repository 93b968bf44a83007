"""An entry in words, the same in the terminal, the app and the printed pages."""

from datetime import datetime
from itertools import pairwise

from fieldassist.journal.fields import Standing
from fieldassist.journal.records import Entry, Feedback, Observation, Record, SavedAnswer, SavedLine, Spray, answer_of
from fieldassist.journal.times import shown, shown_limit

TITLES = {
    "observation": "Observation",
    "spray": "Spray",
    "season": "New season",
    "unanswered": "Unanswered question",
    "wrong": "Answer marked wrong",
}
OLD_ANSWER = "This is the answer as it was given then. Products are withdrawn and banned: ask again before you spray."


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def summary(record: Record) -> str:
    question = answer.question if (answer := answer_of(record)) else ""
    match record:
        case Spray():
            parts = [f"Sprayed {record.product}", record.rate, record.target]
        case Observation():
            parts = [record.problem or question or record.note or "Photos", record.crop, record.severity]
        case Feedback():
            parts = [f"{record.kind.capitalize()}: {question or 'a photo'}"]
        case _:
            parts = [TITLES[record.kind], record.crop]
    return ", ".join(filter(None, parts))


def title(entry: Entry) -> str:
    state = " (struck out)" if entry.record.struck else " (corrected)" * (entry.revision > 1)
    return f"{entry.number}. {TITLES[entry.record.kind]}{state}"


def details(record: Record) -> dict[str, str]:
    """Only what is filled in, and not the answer's text."""
    found = {"When": shown(record.when), "Field": record.field, "Crop": record.crop}
    if isinstance(record, Spray):
        label = record.label
        found |= {"Product": record.product, "Target": record.target, "Rate": record.rate, "Area": record.area}
        found["Operator"] = record.operator
        for name, limit in (("Re-entry", record.re_entry), ("Harvest", record.harvest)):
            found[name] = f"not before {shown_limit(limit)}" if limit else "unknown: read the product's label"
        found["Warned"] = "\n".join(record.warnings)
        if label:
            found["Label"] = label.text + " Not reviewed." * (not label.reviewed)
            found["Source"] = f"{label.source}, in {label.snapshot}"
    elif isinstance(record, Observation | Feedback):
        found |= {"Problem": record.problem, "Severity": getattr(record, "severity", "")}
        found["Photos"] = ", ".join(photo.name for photo in record.photos)
        if answer := record.answer:
            found |= {"Question": answer.question, "Likeliest": likeliest(answer), "Snapshot": answer.snapshot}
    return {name: value for name, value in (found | {"Note": record.note}).items() if value}


def limits(field: Standing, now: datetime) -> dict[str, str]:
    return {"Re-entry": field.re_entry.explained(now), "Harvest": field.harvest.explained(now)}


def standing(field: Standing, now: datetime) -> dict[str, str]:
    return limits(field, now) | {"Crop": field.crop or "not recorded", "Sprays": f"{field.sprays} this season"}


def likeliest(answer: SavedAnswer) -> str:
    ranked = answer.problems if answer.intent == "diagnose" and len({score for _, score in answer.problems}) > 1 else []
    shares = (f"{name} {min(score, 0.99):.0%}" for name, score in ranked if score >= 0.01 and name != "healthy")
    return "" if answer.status == "unknown" else ", ".join(shares)


def line_text(line: SavedLine) -> str:
    return line.text + (f" [{', '.join(map(str, line.citations))}]" if line.citations else "")


def sources(answer: SavedAnswer) -> list[str]:
    by_source: dict[str, list[str]] = {}
    for number, cited in enumerate(answer.sources, start=1):
        by_source.setdefault(cited.source + " (not reviewed)" * (not cited.reviewed), []).append(str(number))
    return [f"[{', '.join(numbers)}] {source}" for source, numbers in by_source.items()]


def corrections(history: list[Entry]) -> list[str]:
    """Takes the versions newest first, and says what each one changed."""
    told = []
    for later, earlier in pairwise(history):
        old, new = details(earlier.record), details(later.record)
        changes = [
            f'{name} was "{old[name]}"' if name in old else f"{name} was blank"
            for name in old | new
            if old.get(name) != new.get(name)
        ]
        if later.record.struck != earlier.record.struck:
            changes.insert(0, "Struck out" if later.record.struck else "Put back")
        told.append(f"{shown(later.saved)}{f' ({later.reason})' * bool(later.reason)}: {'; '.join(changes)}.")
    return told
