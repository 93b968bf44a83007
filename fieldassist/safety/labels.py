"""Rates and intervals reach the reader only from label rows, printed here, and never without their conditions."""

from fieldassist.knowledge.records import LabelUse

NOT_STATED = "not stated"
_ALWAYS_SHOWN = {
    "rate": "Rate",
    "pre_harvest_interval": "Pre-harvest interval",
    "re_entry_interval": "Re-entry interval",
    "conditions": "Conditions",
    "buffer_zones": "Buffer zones",
}
_OTHERS = {
    "most_applications": "Most applications",
    "application_interval": "Interval between applications",
    "growth_stages": "Growth stages",
    "water_volume": "Water volume",
    "resistance_groups": "Resistance group",
}


def label_fields(use: LabelUse) -> dict[str, str]:
    fields = {title: getattr(use, field) or NOT_STATED for field, title in (_ALWAYS_SHOWN | _OTHERS).items()}
    return fields | ({"Last day of use": use.last_day} if use.last_day else {})


def label_text(use: LabelUse) -> str:
    identity = ", ".join(filter(None, [use.registration and f"registration {use.registration}", use.actives]))
    head = " ".join(
        filter(None, ["Withdrawn:" * use.withdrawn, use.product, identity and f"({identity})", use.purpose])
    )
    fields = label_fields(use)
    blank = [title for title in _OTHERS.values() if fields[title] == NOT_STATED]
    parts = [f"{title}: {text.rstrip('.')}" for title, text in fields.items() if title not in blank]
    parts += [f"Also not stated: {', '.join(blank).lower()}"] * bool(blank)
    return f"{head}, {use.country}{use.dated and f' register of {use.dated}'}. {'. '.join(parts)}."
