"""Changing by hand which keys a laptop trusts."""

from pathlib import Path

from fieldassist.home import Home
from fieldassist.sync.signatures import parse_public_key
from fieldassist.sync.state import read_state, save_state
from fieldassist.sync.updating import PATIENCE

LARGEST_KEY = 2**16


def read_public_key(path: Path) -> str:
    with path.open("rb") as file:
        return parse_public_key(file.read(LARGEST_KEY), str(path))


def trust_key(home: Home, key: str) -> None:
    with home.changing(PATIENCE):
        state = read_state(home)
        save_state(home, state.model_copy(update={"trust": state.trust.trusting(key)}))


def revoke_key(home: Home, key: str) -> None:
    with home.changing(PATIENCE):
        state = read_state(home)
        save_state(home, state.model_copy(update={"trust": state.trust.revoking(key)}))
