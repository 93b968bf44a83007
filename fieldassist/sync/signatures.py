"""The signed envelope around a manifest, and the key files' format. No I/O.

fieldassist-manifest 1
successor OLD-KEY NEW-KEY SIGNATURE     one for each rotation, oldest first
signed KEY LENGTH SIGNATURE
{the manifest, as JSON}
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from fieldassist.errors import FieldassistError
from fieldassist.sync.errors import Refused
from fieldassist.sync.releases import MANIFEST

_HEAD = b"fieldassist-manifest 1\n"
_SUCCESSOR = rb"successor ([0-9a-f]{64}) ([0-9a-f]{64}) ([0-9a-f]{128})\n"
_ENVELOPE = re.compile(
    _HEAD
    + rb"(?P<chain>(?:%s)*)signed (?P<key>[0-9a-f]{64}) (?P<length>\d{1,9}) (?P<signature>[0-9a-f]{128})\n" % _SUCCESSOR
)


class Succession(NamedTuple):
    """An old key's word for a new one, which lets a laptop catch up on any number of rotations."""

    old: str
    new: str
    signature: str

    @classmethod
    def of(cls, old: Ed25519PrivateKey, new: str) -> "Succession":
        return cls(public_key(old), new, old.sign(_naming(new)).hex())

    def holds(self) -> bool:
        return _verifies(self.old, self.signature, _naming(self.new))


class Envelope(NamedTuple):
    successions: list[Succession]
    signer: str
    payload: bytes


def seal(payload: bytes, key: Ed25519PrivateKey, successions: Sequence[Succession] = ()) -> bytes:
    lines = [f"successor {' '.join(succession)}\n" for succession in successions]
    lines.append(f"signed {public_key(key)} {len(payload)} {key.sign(_HEAD + payload).hex()}\n")
    return _HEAD + "".join(lines).encode() + payload


def unseal(content: bytes) -> Envelope:
    """Shows that the signer signed the payload. Whether the signer is trusted is for `Trust` to say."""
    if re.match(rb"fieldassist-manifest (?:[2-9]|\d\d)", content):
        raise Refused("newer format", f"{MANIFEST} is newer than this release reads. Upgrade fieldassist.")
    found = _ENVELOPE.match(content)
    payload = content[found.end() :] if found else b""
    cut_early = _HEAD.startswith(content[: len(_HEAD)]) and b"{" not in content
    if len(payload) < int(found["length"]) if found else cut_early:
        raise Refused("truncated", f"{MANIFEST} ends too soon. Copy the published folder again.")
    if not found and b"\nsigned " not in content:
        raise Refused("unsigned", f"{MANIFEST} has no signature. Publish with `fieldassist snapshot publish`.")
    if not found or not _verifies(found["key"].decode(), found["signature"].decode(), _HEAD + payload):
        raise Refused("tampered", f"{MANIFEST} does not match its signature. Copy the published folder again.")
    chain = [Succession(*map(bytes.decode, fields)) for fields in re.findall(_SUCCESSOR, found["chain"])]
    return Envelope(chain, found["key"].decode(), payload)


def public_key(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def parse_public_key(content: bytes, name: str) -> str:
    if b"PRIVATE KEY" in content:
        raise FieldassistError(f"{name} is a private key, which must stay with IT. Give the .pub file beside it.")
    try:
        key = load_pem_public_key(content)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise FieldassistError(f"{name} is no Ed25519 public key. `fieldassist snapshot keygen` writes one.")
    return key.public_bytes_raw().hex()


def fingerprint(key: str) -> str:
    return key[:16]


def _naming(successor: str) -> bytes:
    return f"fieldassist-successor 1\n{successor}".encode()


def _verifies(key: str, signature: str, message: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(key)).verify(bytes.fromhex(signature), message)
    except InvalidSignature:
        return False
    return True
