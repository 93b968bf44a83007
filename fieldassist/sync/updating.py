"""A sync and a rollback, from the first check to the one rename that makes the change."""

import errno
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from fieldassist.errors import FieldassistError, InstallError
from fieldassist.home import Current, Home
from fieldassist.knowledge.cache import prepare_cache
from fieldassist.knowledge.changes import changes
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from fieldassist.models.stock import keep_optional_parts, whole_pack
from fieldassist.settings import read_settings
from fieldassist.sync.cleaning import clean_up, downloads_folder
from fieldassist.sync.downloads import Downloads, Progress, read_manifest
from fieldassist.sync.releases import Contents, Release
from fieldassist.sync.sources import open_source
from fieldassist.sync.staging import stage, whole_snapshot
from fieldassist.sync.state import Installed, State, read_state, save_state
from fieldassist.text import one_line

PATIENCE = 30  # seconds to wait for another sync, which is mostly fetching the same release
MOST_NEWS = 200  # lines; bans come first
WITHDRAWN = "IT withdrew the knowledge that this laptop had."


@dataclass(frozen=True)
class SyncResult:
    changed: bool
    version: str
    news: list[str] = field(default_factory=list)
    fetched: int = 0  # bytes, beside the manifest
    held: bool = False  # a rollback keeps the laptop from the newest release


def sync(home: Home, source: str | Path | None = None, progress: Progress | None = None) -> SyncResult:
    """Takes the newest release from `source`, by default the one in the settings. Safe beside a running app."""
    settings = read_settings(home.settings_file)
    if not (location := str(source or settings.source)):
        raise FieldassistError(f"No source is set. Give a folder or URL, or set source in {home.settings_file}.")
    with home.changing(PATIENCE), open_source(location, settings, home.root) as opened:
        state, current = read_state(home), _installed(home)
        if not state.trust.keys:
            raise FieldassistError("This laptop trusts no key. Run `fieldassist trust KEY.pub` with IT's key.")
        manifest, trust = state.trust.accept(read_manifest(opened))
        bans = manifest.banned_actives.get(settings.channel, home.bans())
        downloads = Downloads(opened, downloads_folder(home), progress)
        try:
            if trust != state.trust:  # revocations and withdrawals count even if the download fails
                save_state(home, state := state.model_copy(update={"trust": trust}))
            if state.declined and current and not whole_snapshot(home, current.snapshot):
                state = state.model_copy(update={"declined": None})  # there is nothing left to stay on
            release = state.wanted(manifest, settings.channel, current)
            result = _take(home, state, current, release, bans, downloads) if release else _stay(home, state, bans)
        except (FieldassistError, OSError) as error:
            if full := isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                clean_up(home)
            if current and trust.is_withdrawn(current):
                with suppress(FieldassistError, OSError):
                    _go_back(home, state, current, bans)
            if isinstance(error, FieldassistError):
                raise
            advice = f"The disk is full. Free some space for {home.root}" if full else "Mend that"
            raise InstallError(f"The update was not installed ({error}). {advice}, and sync again.") from error
        clean_up(home)
    return result


def rollback(home: Home) -> SyncResult:
    """Goes back one version, and stays there until a newer release is published."""
    with home.changing(PATIENCE):
        pointer, state = home.current(), read_state(home)
        current = Installed(pack=pointer.pack, snapshot=pointer.snapshot)
        snapshot = _go_back(home, state.rolled_back(current), current, pointer.banned_actives)
    return SyncResult(True, snapshot.manifest.version, held=True)


def latest_news(home: Home) -> list[str]:
    """What the current version brought, whichever process fetched it."""
    state, current = read_state(home), _installed(home)
    return state.news if current and state.history and state.history[-1].covers(current) else []


def _installed(home: Home) -> Installed | None:
    pointer = home.current_if_any()
    return Installed(pack=pointer.pack, snapshot=pointer.snapshot) if pointer else None


def _take(
    home: Home, state: State, current: Installed | None, release: Release, bans: list[str], downloads: Downloads
) -> SyncResult:
    packs = dict.fromkeys(entry.pack for entry in reversed(state.up_to(current)))
    allowed = [pack for pack in packs if not state.trust.is_withdrawn(Contents(snapshot=release.snapshot, pack=pack))]
    pack, snapshot = stage(home, release, downloads, allowed)
    new = Installed(pack=pack, snapshot=release.snapshot, sequence=release.sequence)
    changed = not (current and new.covers(current))
    news = _news(home, state, current, new, snapshot) if changed else []
    if (advanced := state.advanced(current, new, news if changed else state.news)) != state:
        save_state(home, advanced)
    if changed or bans != home.bans():
        _switch(home, new, bans)
    return SyncResult(changed, release.version, news, downloads.fetched)


def _stay(home: Home, state: State, bans: list[str]) -> SyncResult:
    if not (current := _installed(home)):
        raise InstallError("The source offers no release on this laptop's channel. Ask IT to publish one.")
    if state.trust.is_withdrawn(current):
        version = _go_back(home, state, current, bans).manifest.version
        return SyncResult(True, version, [WITHDRAWN])
    if bans != home.bans():
        _switch(home, current, bans)
    return SyncResult(False, Snapshot(home.snapshot_file(current.snapshot)).manifest.version, held=bool(state.declined))


def _go_back(home: Home, state: State, current: Installed, bans: list[str]) -> Snapshot:
    for entry in state.earlier(current):
        snapshot = whole_snapshot(home, entry.snapshot)
        if snapshot and whole_pack(home.pack_folder(entry.pack), home.stamps):
            prepare_cache(home.cache, snapshot)
            save_state(home, state)
            _switch(home, entry, bans)
            return snapshot
    if state.trust.is_withdrawn(current):
        raise InstallError("IT withdrew this laptop's knowledge, and there is none to go back to. Ask for a release.")
    raise InstallError("There is no earlier version to go back to: none is kept, or IT withdrew it.")


def _switch(home: Home, to: Installed, bans: list[str]) -> None:
    with suppress(InstallError, OSError):  # new bans and withdrawals matter more than voice
        keep_optional_parts(home, Pack(home.pack_folder(to.pack)))
    home.make_current(Current(pack=to.pack, snapshot=to.snapshot, banned_actives=bans))


def _news(home: Home, state: State, current: Installed | None, new: Installed, snapshot: Snapshot) -> list[str]:
    if not current:
        return []
    news = [WITHDRAWN] * state.trust.is_withdrawn(current)
    news += ["The models were updated."] * (new.pack != current.pack)
    with suppress(InstallError):  # a damaged old snapshot must not keep the new one out
        if new.snapshot != current.snapshot:
            news += changes(Snapshot(home.snapshot_file(current.snapshot)), snapshot)
    more = [f"And {len(news) - MOST_NEWS} more changes."] * (len(news) > MOST_NEWS)
    return [*map(one_line, news[:MOST_NEWS]), *more]
