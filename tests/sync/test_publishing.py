"""Keys, and what IT is kept from doing by mistake."""

import os

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from fieldassist import FieldassistError
from fieldassist.sync import Refused, sync
from fieldassist.sync.keyring import read_public_key, trust_key
from fieldassist.sync.releases import MANIFEST
from fieldassist.sync.signatures import public_key
from kg_snapshot.publishing import keys
from kg_snapshot.publishing.folder import editing


def test_a_private_key_stays_private(it, tmp_path):
    made = keys.generate(key := tmp_path / "it.key")
    assert os.name == "nt" or key.stat().st_mode & 0o077 == 0
    assert read_public_key(keys.public_file(key)) == made == public_key(keys.load(key, it.folder))
    it.publish("one")
    for mistake, message in (
        (lambda: keys.generate(key), "never overwritten"),
        (lambda: keys.generate(it.folder / "keys" / "it.key"), "inside the published folder"),
        (lambda: keys.load(key, tmp_path), "which laptops read"),
        (lambda: keys.load(keys.public_file(key), it.folder), "without .pub"),
        (lambda: read_public_key(key), "must stay with IT"),
        (lambda: read_public_key(it.folder / MANIFEST), "no Ed25519 public key"),
    ):
        with pytest.raises(FieldassistError, match=message):
            mistake()


def test_a_passphrase_encrypts_the_key(it, tmp_path, monkeypatch):
    monkeypatch.setenv(keys.PASSPHRASE, "long and odd")
    made = keys.generate(key := tmp_path / "it.key")
    assert public_key(keys.load(key, it.folder)) == made
    monkeypatch.delenv(keys.PASSPHRASE)
    with pytest.raises(FieldassistError, match=keys.PASSPHRASE):
        keys.load(key, it.folder)


def test_it_never_signs_what_another_put_in_the_folder(it):
    it.publish("one")
    own, it.key = it.key, Ed25519PrivateKey.generate()
    with pytest.raises(FieldassistError, match="signed by another key"):
        it.publish("two")
    it.key, manifest = own, it.folder / MANIFEST
    manifest.write_bytes(manifest.read_bytes().replace(b"one-", b"bad-"))
    with pytest.raises(FieldassistError, match="tampered"):
        it.publish("two")


def test_one_publisher_at_a_time(it):
    with it.editing(), pytest.raises(FieldassistError, match="Someone else"):
        it.publish("one")


def test_a_spare_key_revokes_a_lost_one(it, laptop):
    spare = Ed25519PrivateKey.generate()
    trust_key(laptop, public_key(spare))
    it.publish("one")
    with editing(it.folder, [public_key(it.key)]) as published:
        with pytest.raises(FieldassistError, match="once revoked"):
            published.revoke(public_key(it.key), it.key)
        published.revoke(public_key(it.key), spare)
    assert sync(laptop, it.folder).changed
    it.sign_instead()
    with pytest.raises(Refused, match="revoked key"):
        sync(laptop, it.folder)
