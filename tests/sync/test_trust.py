"""The trust rules, against a repository that exists only in memory."""

from contextlib import suppress

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from fieldassist import FieldassistError
from fieldassist.sync import Refused
from fieldassist.sync.releases import Blob, Manifest, Release
from fieldassist.sync.signatures import Succession, public_key, seal
from fieldassist.sync.state import Installed, State
from fieldassist.sync.trust import Trust
from kg_snapshot.publishing import edits

KEYS = [Ed25519PrivateKey.from_private_bytes(bytes([n]) * 32) for n in range(40)]
STRANGER = KEYS.pop()


class Repository:
    def __init__(self):
        self.manifest, self.successions = Manifest(), []

    @property
    def key(self):
        return KEYS[len(self.successions)]

    def signed(self, manifest=None):
        self.manifest = (manifest or self.manifest).model_copy(update={"sequence": self.manifest.sequence + 1})
        return seal(self.manifest.model_dump_json().encode(), self.key, self.successions)

    def publish(self, channel="stable", name=""):
        sequence = self.manifest.sequence + 1
        name = name or f"s{sequence}"
        release = Release(snapshot=name, version=name, sequence=sequence, channel=channel, snapshot_index=Blob.of(b""))
        return self.signed(edits.with_release(self.manifest, release, []))

    def rotate(self):
        old = self.key
        self.successions.append(Succession.of(old, public_key(KEYS[len(self.successions) + 1])))
        return self.signed(edits.with_revoked(self.manifest, [public_key(old)]))


def laptop():
    return Trust().trusting(public_key(KEYS[0]))


def refusal(trust, content):
    with pytest.raises(Refused) as caught:
        trust.accept(content)
    assert f"({caught.value.reason})" in str(caught.value)
    return caught.value.reason


def test_each_bad_manifest_is_refused_by_name():
    repository = Repository()
    old, new = repository.publish(), repository.publish()
    payload = repository.manifest.model_dump_json().encode()
    _, trust = laptop().accept(new)
    assert trust.accept(new)[1] == trust
    assert refusal(trust, old) == "replayed"
    assert refusal(trust, payload) == "unsigned"
    assert refusal(trust, b"fieldassist-manifest 1\n" + payload) == "unsigned"
    assert refusal(trust, new.replace(b'"s2"', b'"s3"')) == "tampered"
    assert refusal(trust, seal(payload, STRANGER)) == "untrusted key"
    assert refusal(trust, new.replace(b"manifest 1", b"manifest 2")) == "newer format"
    assert refusal(trust, seal(b'{"format": 2}', KEYS[0])) == "newer format"
    assert refusal(trust, seal(payload.replace(b'"s2"', b'"../s2"'), KEYS[0])) == "escaping path"
    assert refusal(trust, seal(b"{]", KEYS[0])) == "malformed"
    assert {refusal(trust, new[:length]) for length in range(len(new))} == {"truncated"}


def test_nothing_is_parsed_for_a_stranger():
    assert refusal(laptop(), seal(b"{]", STRANGER)) == "untrusted key"


@given(st.data())
def test_no_changed_byte_changes_what_is_believed(data):
    repository = Repository()
    repository.publish()
    content = bytearray(repository.rotate())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    with suppress(Refused):
        assert laptop().accept(bytes(content))[0] == repository.manifest


def test_a_laptop_catches_up_on_rotations_and_drops_the_old_keys():
    repository = Repository()
    for _ in range(3):
        content = repository.rotate()
    _, trust = laptop().accept(content)
    assert trust.keys == [public_key(KEYS[3])]
    late = Manifest(sequence=10**9).model_dump_json().encode()
    assert refusal(trust, seal(late, KEYS[0])) == "revoked key"
    assert refusal(trust, seal(late, STRANGER, [Succession.of(KEYS[0], public_key(STRANGER))])) == "untrusted key"
    with pytest.raises(FieldassistError, match="never trusted again"):
        trust.trusting(public_key(KEYS[1]))


def test_a_succession_needs_the_old_keys_signature():
    forged = Succession.of(STRANGER, public_key(STRANGER))._replace(old=public_key(KEYS[0]))
    assert refusal(laptop(), seal(b"{}", STRANGER, [forged])) == "untrusted key"


def test_a_huge_sequence_dies_with_its_key():
    _, trust = laptop().accept(seal(Manifest(sequence=10**18).model_dump_json().encode(), KEYS[0]))
    repository = Repository()
    assert refusal(trust, repository.publish()) == "replayed"
    assert trust.accept(repository.rotate())[1].sequence == 2


def test_promoting_the_release_that_was_left_does_not_end_a_rollback():
    repository = Repository()
    manifest, trust = laptop().accept(repository.publish("pilot", "bad"))
    old, bad = Installed(snapshot="old", pack="p"), Installed(snapshot="bad", pack="p", sequence=1)
    state = State(trust=trust).advanced(old, bad, []).rolled_back(bad)
    repository.publish("stable", "bad")
    assert state.wanted(manifest, "pilot", old) is state.wanted(repository.manifest, "pilot", old) is None
    repository.publish("stable", "good")
    assert state.wanted(repository.manifest, "pilot", old).snapshot == "good"


@given(st.lists(st.sampled_from(["stable", "pilot", "withdraw", "rotate", "sync", "replay", "rollback"]), max_size=30))
def test_any_story_keeps_the_rules(story):
    repository, state = Repository(), State(trust=laptop())
    served, current, left, piloted = [repository.publish()], Installed(snapshot="starter", pack="p"), 0, set()
    for step in story:
        if step in ("stable", "pilot"):
            served.append(repository.publish(step))
            piloted |= {repository.manifest.releases[-1].snapshot} if step == "pilot" else set()
        elif step == "withdraw" and repository.manifest.releases:
            name = repository.manifest.releases[-1].name
            served.append(repository.signed(edits.without_release(repository.manifest, name)))
        elif step == "rotate":
            served.append(repository.rotate())
        elif step == "replay":
            for old in served[: max(0, state.trust.sequence - 1)]:
                assert refusal(state.trust, old) in ("replayed", "revoked key")
        elif step == "rollback" and state.earlier(current):
            left, state = max(left, current.sequence), state.rolled_back(current)
            current = state.earlier(current)[0]
            assert not state.trust.is_withdrawn(current)
        elif step == "sync":
            manifest, trust = state.trust.accept(served[-1])
            state = state.model_copy(update={"trust": trust})
            if release := state.wanted(manifest, "stable", current):
                assert release.sequence > left or trust.is_withdrawn(current)
                assert not trust.is_withdrawn(release) and release.snapshot not in piloted
                new = Installed(snapshot=release.snapshot, pack="p", sequence=release.sequence)
                state, current, left = state.advanced(current, new, []), new, 0
            else:
                assert all(offered.sequence <= left for offered in manifest.offered("stable"))
