"""The installer's last step, run by the new app: IT's settings, keys and first release go into the home."""

import sys
from pathlib import Path

from fieldassist.errors import FieldassistError
from fieldassist.files import PRIVATE, write_atomically
from fieldassist.home import Home
from fieldassist.settings import read_settings
from fieldassist.sync import sync
from fieldassist.sync.keyring import read_public_key, trust_key
from fieldassist.sync.state import read_state


def enrol(home: Home, bundle: Path) -> str:
    """On an upgrade nothing in the home is touched."""
    state = read_state(home)
    if home.pointer.exists() and any(entry.sequence for entry in state.history):
        return f'{home.root} is left as it is. For this folder\'s knowledge: fieldassist sync "{bundle / "published"}"'
    if (settings := bundle / "settings.toml").exists():
        if ca_file := read_settings(settings).ca_file:
            write_atomically(home.root / ca_file, (bundle / ca_file).read_bytes())
        if home.settings_file.exists() and home.settings_file.read_bytes() != settings.read_bytes():
            home.settings_file.replace(home.root / "settings.before.toml")
        write_atomically(home.settings_file, settings.read_bytes(), PRIVATE)
    for key in map(read_public_key, bundle.glob("keys/*.pub")):
        if key not in state.trust.revoked:
            trust_key(home, key)
    return f"Knowledge: {sync(home, bundle / 'published').version}."


if __name__ == "__main__":
    try:
        print(enrol(Home.locate(), Path(sys.argv[1])))
    except (FieldassistError, OSError) as error:
        sys.exit(str(error))
