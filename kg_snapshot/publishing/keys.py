"""IT's signing key: a PEM file that only its owner can read."""

import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from fieldassist.errors import FieldassistError
from fieldassist.files import PRIVATE, write_atomically
from fieldassist.sync.releases import MANIFEST
from fieldassist.sync.signatures import public_key

PASSPHRASE = "FIELDASSIST_KEY_PASSPHRASE"


def public_file(path: Path) -> Path:
    return path.with_name(f"{path.name}.pub")


def generate(path: Path) -> str:
    """Returns the public key."""
    for existing in filter(Path.exists, (path, public_file(path))):
        raise FieldassistError(f"{existing} exists, and a key is never overwritten. Choose another name.")
    refuse_if_published(path)
    key, passphrase = Ed25519PrivateKey.generate(), _passphrase()
    encryption = pem.BestAvailableEncryption(passphrase) if passphrase else pem.NoEncryption()
    write_atomically(path, key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, encryption), PRIVATE)
    public = key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    write_atomically(public_file(path), public)
    return public_key(key)


def load(path: Path, published: Path) -> Ed25519PrivateKey:
    if path.resolve().is_relative_to(published.resolve()):
        raise FieldassistError(f"The private key {path} is inside {published}, which laptops read. Move it out.")
    content = path.read_bytes()
    encrypted = b"ENCRYPTED" in content
    try:
        key = pem.load_pem_private_key(content, _passphrase() if encrypted else None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        mend = (
            f"Set {PASSPHRASE} to its passphrase." if encrypted else "Give the file that `keygen` wrote, without .pub."
        )
        raise FieldassistError(f"{path} cannot be read as an Ed25519 private key. {mend}")
    return key


def refuse_if_published(path: Path) -> None:
    for folder in path.resolve().parents:
        if (folder / MANIFEST).is_file() and (folder / "files").is_dir():
            raise FieldassistError(
                f"{path} would put a secret inside the published folder {folder}. Choose another place."
            )


def _passphrase() -> bytes | None:
    return os.environ.get(PASSPHRASE, "").encode() or None
