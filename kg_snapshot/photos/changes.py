"""What changed between two snapshots in what they were taught from photos."""

from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.photos.examples import examples_in


def photo_changes(old: Snapshot, new: Snapshot) -> list[str]:
    before, after = examples_in(old).photos_by_class, examples_in(new).photos_by_class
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


def _hashes(snapshot: Snapshot, table: str) -> set[str]:
    return {part.sha256 for part in snapshot.manifest.parts if part.table == table}
