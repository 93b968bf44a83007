"""A head start for expected names in a beam search, which is taken back from a name that is left unfinished."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

# In nats. Whisper has seldom read these names, and so underrates each of their tokens.
A_TOKEN = 1.5
A_NAME = 2.0
COUNTED_TOKENS = 4  # or a long name would pay for being made up


class Node(dict[int, "Node"]):
    """The tokens that may come next in some name."""

    ends_a_name = False


def tree(names: Iterable[Sequence[int]]) -> Node:
    root = Node()
    for tokens in names:
        node = root
        for token in tokens:
            node = node.setdefault(token, Node())
        node.ends_a_name = True
    return root


class Favour(NamedTuple):
    root: Node
    node: Node
    depth: int = 0
    earned: float = 0  # by earlier names
    finished: float = 0  # by a whole name that the present one goes on from: "bean" in "bean rust"

    @property
    def bonus(self) -> float:
        return self.earned + max(self.finished, self._present)

    @property
    def _present(self) -> float:
        return A_TOKEN * min(self.depth, COUNTED_TOKENS) + A_NAME * self.node.ends_a_name

    def after(self, token: int, *, same_word: bool) -> "Favour":
        """`same_word` is for a token that lengthens the word before it, as "r" makes "pea" no name after all."""
        finished = self._present if self.node.ends_a_name and not same_word else self.finished
        if token in self.node:
            return Favour(self.root, self.node[token], self.depth + 1, self.earned, finished)
        return Favour(self.root, self.root.get(token, self.root), int(token in self.root), self.earned + finished)
