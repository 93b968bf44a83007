"""Takes signed releases from a folder or a web server: verify, stage, rename."""

from fieldassist.sync.errors import Refused, Unreachable
from fieldassist.sync.updating import SyncResult, latest_news, rollback, sync

__all__ = ["Refused", "SyncResult", "Unreachable", "latest_news", "rollback", "sync"]
