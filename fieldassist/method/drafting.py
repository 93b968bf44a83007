"""Guesses the answer's next tokens from the evidence that it copies."""

from collections.abc import Sequence

from fieldassist.models.chat import Chat

DRAFT_TOKENS = 31  # with the token before them, a padded length
LONGEST_MATCH = 6


class Drafter:
    def __init__(self, chat: Chat, evidence: Sequence[int]) -> None:
        self._evidence = list(evidence)

    def draft(self, written: list[int]) -> list[int]:
        evidence = self._evidence
        if not written:
            return evidence[:DRAFT_TOKENS]
        for size in range(min(LONGEST_MATCH, len(written)), 0, -1):
            for end in range(size, len(evidence)):
                if evidence[end - size : end] == written[-size:]:
                    return evidence[end : end + DRAFT_TOKENS]
        return []
