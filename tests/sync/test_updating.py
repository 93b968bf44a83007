"""A laptop's life: releases, channels, rollbacks, withdrawals, models and clean-up."""

import json
import os
import shutil
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from fieldassist import Assistant, FieldassistError, InstallError
from fieldassist.home import Home
from fieldassist.sync import Refused, Unreachable, latest_news, rollback, sync, updating
from fieldassist.sync.releases import MANIFEST, Blob, SnapshotIndex
from kg_snapshot.publishing.folder import Published

QUESTION = "How do I control late blight in potato?"


def answer(home):
    with closing(Assistant(home)) as assistant:
        return assistant.ask(QUESTION, facts_only=True).answer


def take(it, laptop, *names):
    for name in names:
        release = it.publish(name)
        assert sync(laptop, it.folder).version == release.version
    return release


def index_of(it, release):
    return SnapshotIndex.model_validate_json(zlib.decompress((it.folder / release.snapshot_index.path).read_bytes()))


def test_a_running_app_switches_between_answers_and_keeps_its_files(it, laptop, server):
    first = take(it, laptop, "one")
    with closing(Assistant(laptop)) as app:
        events = app.stream(QUESTION, facts_only=True)
        next(events)
        take(it, laptop, "two", "three")
        it.publish("four")
        result = sync(laptop, server.url)
        assert (
            result.changed and any("week four" in line for line in result.news) and latest_news(laptop) == result.news
        )
        assert laptop.snapshot_file(first.snapshot).exists()
        assert "week one" in [*events][-1].answer.answer
        assert "week four" in app.ask(QUESTION, facts_only=True).answer
    (mine := laptop.snapshot_file("my-own")).touch()
    server.requests.clear()
    assert not sync(laptop, server.url).changed
    assert [path for path, _ in server.requests] == [f"/{MANIFEST}"]
    assert not [*laptop.root.rglob(f"{first.snapshot}*")] and mine.exists()


def test_rollback_stays_until_a_newer_release_and_keeps_bans_with_their_aliases(it, laptop):
    take(it, laptop, "one")
    assert "Zapper protects" in answer(laptop)
    take(it, laptop, "ban")
    assert rollback(laptop).version.startswith("one")
    result = sync(laptop, it.folder)
    assert result.held and not result.changed
    assert "week one" in (text := answer(laptop)) and "Zapper" not in text
    with pytest.raises(InstallError, match="no earlier version"):
        rollback(laptop)
    take(it, laptop, "two")
    assert laptop.current().banned_actives == []


def test_a_rollback_ends_if_its_snapshot_is_lost(it, laptop):
    first = take(it, laptop, "one")
    newest = take(it, laptop, "two")
    rollback(laptop)
    laptop.snapshot_file(first.snapshot).unlink()
    assert sync(laptop, it.folder).version == newest.version


def test_news_is_cut_short(it, laptop, monkeypatch):
    monkeypatch.setattr(updating, "MOST_NEWS", 1)
    take(it, laptop, "one", "ban")
    banned, more = latest_news(laptop)
    assert banned == "Banned: mancozeb." and more.endswith("more changes.")


def test_setup_keeps_the_bans_too(it, laptop, cli):
    take(it, laptop, "one", "ban")
    rollback(laptop)
    assert cli("setup", "--snapshot", it.snapshots["one"].path).returncode == 0
    assert laptop.current().banned_actives == ["Zapper", "mancozeb"]


def test_a_withdrawn_release_is_left_for_good_but_its_bans_stay(it, laptop):
    bad = take(it, laptop, "one", "ban")
    it.withdraw(bad.version)
    result = sync(laptop, it.folder)
    assert result.version.startswith("one") and "withdrew" in result.news[0]
    assert "mancozeb" in laptop.current().banned_actives
    with pytest.raises(InstallError, match="no earlier version"):
        rollback(laptop)
    with pytest.raises(FieldassistError, match="was withdrawn"):
        it.publish("ban")
    assert not (it.folder / bad.snapshot_index.path).exists()


def test_a_withdrawn_release_is_left_even_if_its_successor_cannot_be_fetched(it, laptop):
    good = take(it, laptop, "one")
    it.withdraw(take(it, laptop, "two").version)
    (it.folder / it.publish("three").snapshot_index.path).unlink()
    with pytest.raises(Refused, match="incomplete"):
        sync(laptop, it.folder)
    assert laptop.current().snapshot == good.snapshot


def test_only_pilot_laptops_take_a_pilot_release(it, laptop):
    take(it, laptop, "one")
    it.publish("ban", "pilot")
    assert not sync(laptop, it.folder).changed and laptop.current().banned_actives == []
    laptop.settings_file.write_text(f'channel = "pilot"\nsource = {json.dumps(str(it.folder))}')
    assert sync(laptop).version.startswith("ban")
    take(it, laptop, "two")


def test_a_wrong_clock_blocks_nothing(it, laptop, monkeypatch):
    for name, year in (("one", 2090), ("two", 1971)):
        monkeypatch.setattr("time.time_ns", lambda year=year: (year - 1970) * 31_557_600 * 10**9)
        take(it, laptop, name)


def test_sync_mends_a_damaged_snapshot_pointer_and_graph(it, laptop):
    release = take(it, laptop, "one")
    for path in (laptop.snapshot_file(release.snapshot), laptop.pointer, *laptop.cache.rglob("graph.kuzu")):
        path.write_bytes(path.read_bytes()[:-40])
    sync(laptop, it.folder)
    assert "week one" in answer(laptop)


def test_bad_files_are_refused_by_name_and_the_old_snapshot_answers(it, laptop, server):
    old = take(it, laptop, "one")
    stale = (it.folder / MANIFEST).read_bytes()
    release = it.publish("two")
    index = index_of(it, release)
    part = next(blob for blob in index.parts if blob not in Published(it.folder).blobs(old))
    good = (it.folder / part.path).read_bytes()

    def refused(reason):
        for source in (server.url, it.folder):
            with pytest.raises(Refused, match=rf"\({reason}\)"):
                sync(laptop, source)
        assert laptop.current().snapshot == old.snapshot

    def with_index(content):
        it.put(blob := Blob.of(content), content)
        it.sign_instead(snapshot_index=blob)

    def with_manifest(before, after):
        manifest = index.manifest.replace(before, after)
        with_index(zlib.compress(index.model_copy(update={"manifest": manifest}).model_dump_json().encode()))

    for reason, content in {"tampered": good[::-1], "truncated": good[:-1], "oversized": good * 2}.items():
        it.put(part, content)
        refused(reason)
    with_manifest('"format":1', '"format":2')
    refused("newer format")
    it.sign_instead(snapshot_index=Blob(sha256="0" * 64, size=2**40))
    refused("oversized")
    with_index(zlib.compress(bytes(2**28 + 1), 1))
    refused("oversized")
    manifest = it.snapshots["two"].manifest.model_copy(deep=True)
    weights, manifest.encoders["encoder"].weights = manifest.encoders["encoder"].weights, "0" * 64
    with_manifest(weights, "0" * 64)
    it.sign_instead(snapshot=manifest.id)
    refused("another encoder")
    (it.folder / MANIFEST).write_bytes(stale)
    refused("replayed")
    (it.folder / MANIFEST).write_bytes(bytes(2**23))
    refused("oversized")
    assert "week one" in answer(laptop)


@pytest.mark.skipif(os.name == "nt", reason="the test packs are made of symbolic links")
def test_models_travel_too(it, laptop, server, pack, script, tmp_path):
    home, light_pack = Home(laptop.root, laptop.root / "models"), script("stress_sync").light_pack
    old, new = (light_pack(pack, tmp_path / name, os.urandom(300_000)) for name in ("old", "new"))
    it.publish("one")
    with pytest.raises(InstallError, match="no whole model pack"):
        sync(home, it.folder)
    it.publish("one", pack=old)
    assert it.publish("two").pack == old.id
    sync(home, it.folder)
    bad = it.publish("two", pack=new)

    content = (new.folder / "pack.json").read_bytes()
    for escape in (b"../../weights.bin", b"/weights.bin", b"C:weights.bin", b"..\\\\weights.bin"):
        it.put(Blob.of(forged := content.replace(b"deep/weights.bin", escape)), forged)
        it.sign_instead(pack_manifest=Blob.of(forged))
        with pytest.raises(Refused, match="escaping path"):
            sync(home, it.folder)
    it.sign_instead(pack_manifest=bad.pack_manifest)

    server.cut_after = 200_000
    with pytest.raises(Unreachable):
        sync(home, server.url)
    assert home.current().pack == old.id
    assert sync(home, server.url).news == ["The models were updated."]
    assert server.sent < 330_000 and "week two" in answer(home)
    it.withdraw(bad.name)
    assert sync(home, it.folder).changed and home.current().pack == old.id


@pytest.mark.parametrize("name", ["current.json", "sync.json"])
def test_a_stop_just_before_either_last_rename_loses_nothing(it, laptop, monkeypatch, name):
    take(it, laptop, "one")
    it.publish("two")
    rename = Path.replace

    def stop(staged, path):
        if path.name == name and it.snapshots["two"].manifest.id.encode() in staged.read_bytes():
            raise KeyboardInterrupt
        return rename(staged, path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop)
        sync(laptop, it.folder)
    assert "week one" in answer(laptop) and latest_news(laptop) == []
    assert sync(laptop, it.folder).changed and rollback(laptop).version.startswith("one")


def test_a_second_folder_follows_on_from_the_first(it, laptop):
    take(it, laptop, "one", "two")
    shutil.rmtree(it.folder)
    with pytest.raises(Unreachable, match="nothing is published"):
        sync(laptop, it.folder)
    take(it, laptop, "three")
