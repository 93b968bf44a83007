"""What changed between two snapshots in what they were taught from photos."""

from collections import Counter

from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.photos.examples import Examples
from fieldassist.photos.subjects import Subject


def photo_changes(old: Snapshot, new: Snapshot) -> list[str]:
    before, after = _photos_by_class(old), _photos_by_class(new)
    lines = [
        f"Photos of {subject}: {after[subject]} (was {before[subject]})."
        for subject in sorted(before | after)
        if before[subject] != after[subject]
    ]
    if not lines and _hashes(old, "photos") != _hashes(new, "photos"):
        lines.append("Photos changed: the same classes, taught from other photos.")
    return lines + ["Counting changed: it was taught from other boxes."] * (
        _hashes(old, "counters") != _hashes(new, "counters")
    )


def _photos_by_class(snapshot: Snapshot) -> Counter[Subject]:
    taught = (Examples.from_bytes(content, str(snapshot.path)) for content in snapshot.parts_of("photos"))
    return Counter(subject for examples in taught for subject in examples.subjects)


def _hashes(snapshot: Snapshot, table: str) -> set[str]:
    return {part.sha256 for part in snapshot.manifest.parts if part.table == table}
