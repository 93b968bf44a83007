"""Runs blocking work on a thread. The work yields messages, and only their handlers touch widgets."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from textual.dom import DOMNode
from textual.message import Message

from fieldassist.app.desk import Stopped
from fieldassist.errors import FieldassistError


@dataclass
class Failed(Message, bubble=False):
    reason: str
    job: "Job"


class Job:
    """`stop` asks the work to end. Messages already posted still arrive."""

    def __init__(self, node: DOMNode, work: Callable[["Job"], Iterable[Message]]) -> None:
        self.stop = threading.Event()
        node.run_worker(lambda: self._run(node, work), thread=True)

    def _run(self, node: DOMNode, work: Callable[["Job"], Iterable[Message]]) -> None:
        try:
            for message in work(self):
                node.post_message(message)
        except Stopped:
            node.post_message(Failed("", self))
        except (FieldassistError, OSError) as error:
            node.post_message(Failed(str(error), self))
        except Exception as error:  # one bad question must not take the app, and its emergency advice, away
            node.post_message(Failed(f"A fault in fieldassist ({error!r}). Please report it.", self))
