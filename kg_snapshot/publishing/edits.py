"""How publishing, withdrawing and revoking change a manifest. No I/O."""

from collections.abc import Iterable

from fieldassist.errors import FieldassistError
from fieldassist.sync.releases import Contents, Manifest, Release

KEPT = 5  # releases a channel, to fall back on after a withdrawal


def refuse_withdrawn(manifest: Manifest, contents: Contents, name: str) -> None:
    if any(withdrawal.covers(contents) for withdrawal in manifest.withdrawn):
        raise FieldassistError(f"{name} was withdrawn, and laptops never take it again. Correct and rebuild it.")


def with_release(manifest: Manifest, release: Release, bans: list[str]) -> Manifest:
    own = [each for each in manifest.releases if each.channel == release.channel and not each.covers(release)]
    others = [each for each in manifest.releases if each.channel != release.channel]
    releases = sorted([*others, *[*own, release][-KEPT:]], key=lambda each: each.sequence)
    banned = manifest.banned_actives | {release.channel: bans, "pilot": bans}
    return manifest.model_copy(update={"releases": releases, "banned_actives": banned})


def without_release(manifest: Manifest, name: str) -> Manifest:
    """A version withdraws its snapshot with any models; VERSION+PACK only with those models."""
    named = [
        Contents(snapshot=release.snapshot, pack=None if name == release.version else release.pack)
        for release in manifest.releases
        if name in (release.version, release.name)
    ]
    if not named:
        known = ", ".join(dict.fromkeys(release.name for release in manifest.releases)) or "none"
        raise FieldassistError(f"No release here is named {name}. The releases are: {known}.")
    releases = [release for release in manifest.releases if not named[0].covers(release)]
    return manifest.model_copy(update={"releases": releases, "withdrawn": [*manifest.withdrawn, named[0]]})


def with_revoked(manifest: Manifest, keys: Iterable[str]) -> Manifest:
    return manifest.model_copy(update={"revoked": sorted({*manifest.revoked, *keys})})
