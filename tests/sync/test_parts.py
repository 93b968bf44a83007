"""Optional parts of a pack, and a snapshot's photo tables, on their way to a laptop."""

import shutil

from fieldassist import Assistant
from fieldassist.files import write_atomically, write_document
from fieldassist.home import Home
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import MANIFEST, Pack, packed_files
from fieldassist.models.stock import speech_packs
from fieldassist.sync import rollback, sync
from fieldassist.sync.releases import MANIFEST as RELEASES
from fieldassist.voice import Voice
from kg_snapshot.publishing.folder import Published, copy_file


def with_part(pack, part, provider="cpu"):
    folder = pack.folder / f"{part}-{provider}"
    write_atomically(folder / "model.onnx", str(folder).encode())
    variant = pack.variant("encoder").model_copy(update={"folder": folder.name, "files": packed_files(folder)})
    pack.manifest.parts.setdefault(part, {})[provider] = variant
    write_document(pack.folder / MANIFEST, pack.manifest)
    return Pack(pack.folder)


def test_a_laptops_own_speech_parts_outlive_its_pack(it, laptop, pack, script, tmp_path):
    home, light_pack = Home(laptop.root, laptop.root / "models"), script("stress_sync").light_pack
    own = with_part(with_part(light_pack(pack, tmp_path / "own"), "whisper"), "vosk")
    it.publish("one", pack=own)
    sync(home, it.folder)
    for number, name in enumerate(("two", "three", "four")):
        it.publish(name, pack=light_pack(pack, tmp_path / name, bytes([number])))
        sync(home, it.folder)
    assert not home.pack_folder(own.id).exists() and not sync(home, it.folder).changed
    assert Voice(Assistant(home)).engines() == ["whisper", "vosk"]

    theirs = with_part(light_pack(pack, tmp_path / "theirs"), "whisper")
    it.publish("ban", pack=theirs)
    sync(home, it.folder)
    held = speech_packs(home)
    assert held["whisper"].id == theirs.id and held["vosk"].variant("vosk") == own.variant("vosk")
    rollback(home)
    assert all(holder.verified(part) for part, holder in speech_packs(home).items()) and len(speech_packs(home)) == 2


def test_every_part_and_table_arrives_through_a_bundles_files(it, laptop, ready_home, pack, script, tmp_path):
    starter = Snapshot(ready_home.snapshot_file(ready_home.current().snapshot))
    assert any(part.table.startswith("photo") for part in starter.manifest.parts)
    sent = script("stress_sync").light_pack(pack, tmp_path / "sent")
    for part, provider in (("vision", "cpu"), ("vision", "cuda"), ("photo_text", "cpu"), ("vlm", "cpu")):
        sent = with_part(sent, part, provider)
    sent.manifest.parts["vision"]["cpu"].weights = pack.variant("vision").weights
    write_document(sent.folder / MANIFEST, sent.manifest)
    it.snapshots = {"starter": starter}
    release, stick = it.publish("starter", pack=Pack(sent.folder)), tmp_path / "stick"
    for blob in Published(it.folder).blobs(release):
        copy_file(it.folder / blob.path, stick, blob)
    shutil.copy(it.folder / RELEASES, stick)
    shutil.copytree(ready_home.cache / "graphs", laptop.cache / "graphs")  # to save building it again
    sync(home := Home(laptop.root, laptop.root / "models"), stick)
    (arrived := Pack(home.pack_folder(home.current().pack))).verify()
    (snapshot := Snapshot(home.snapshot_file(home.current().snapshot))).verify()
    assert (arrived.manifest, snapshot.manifest) == (sent.manifest, starter.manifest)
