"""What a laptop remembers between syncs, and the rules for which release it runs. The rules do no I/O."""

from pathlib import Path

from pydantic import Field

from fieldassist.files import FileName, Versioned, read_versioned, write_document
from fieldassist.home import Home
from fieldassist.settings import Channel
from fieldassist.sync.releases import Contents, Manifest, Release
from fieldassist.sync.trust import Trust

KEPT = 3  # the current version, and two to go back to


class Installed(Contents, frozen=True):
    pack: FileName
    sequence: int = 0  # of its release; 0 if `setup` installed it


class State(Versioned):
    """Always saved before the pointer moves, so it is right whether or not the pointer then does."""

    trust: Trust = Trust()
    history: list[Installed] = Field(default_factory=list)  # oldest first
    declined: Installed | None = None  # the newest that `rollback` left
    news: list[str] = Field(default_factory=list)  # of the last in the history

    def wanted(self, manifest: Manifest, channel: Channel, current: Installed | None) -> Release | None:
        """The release to run, or None to stay."""
        newest = next((each for each in manifest.offered(channel) if not self.trust.is_withdrawn(each)), None)
        if not (newest and current and self.declined) or self.trust.is_withdrawn(current):
            return newest
        return None if newest.sequence <= self.declined.sequence or newest.covers(self.declined) else newest

    def up_to(self, current: Installed | None) -> list[Installed]:
        """The history as far as the current version, which `setup` may have put there unknown to it."""
        for index, entry in enumerate(self.history):
            if current and entry.covers(current):
                return self.history[: index + 1]
        return [*self.history, current] if current else self.history

    def earlier(self, current: Installed) -> list[Installed]:
        """What the laptop may go back to, newest first."""
        return [entry for entry in reversed(self.up_to(current)[:-1]) if not self.trust.is_withdrawn(entry)]

    def advanced(self, current: Installed | None, new: Installed, news: list[str]) -> "State":
        before = [entry for entry in self.up_to(current) if not entry.covers(new)]
        return self.model_copy(update={"history": [*before, new][-KEPT:], "declined": None, "news": news})

    def rolled_back(self, current: Installed) -> "State":
        history = self.up_to(current)
        declined = max(history[-1], self.declined or history[-1], key=lambda entry: entry.sequence)
        return self.model_copy(update={"history": history, "declined": declined, "news": []})


def state_file(home: Home) -> Path:
    return home.root / "sync.json"


def read_state(home: Home) -> State:
    if not state_file(home).exists():
        return State()
    return read_versioned(State, state_file(home), "Delete it, and run `fieldassist trust KEY.pub` again.")


def save_state(home: Home, state: State) -> None:
    write_document(state_file(home), state)
