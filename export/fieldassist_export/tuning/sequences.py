"""Dialogues as tokens. Several share a row and its opening, each masked from the others."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence

from fieldassist.models.chat import Chat
from fieldassist_export.tuning.chats import Dialogue
from fieldassist_export.tuning.loop import IGNORED, Batch, answer_labels

DIALOGUES_A_ROW = 8  # attention's cost grows with the square of a row
_SHARED, _PADDING = 0, -1


class Tokens(NamedTuple):
    prompt: list[int]
    answer: list[int]


def tokenised(chat: Chat, dialogue: Dialogue) -> Tokens:
    """As the laptop tokenises it. Only the last answer is learnt: the earlier ones are the prompt's examples."""
    *earlier, request, reply = (message.text for message in dialogue.messages)
    system = earlier.pop(0) if dialogue.messages[0].role == "system" else ""
    opening = chat.opening(system, list(zip(earlier[::2], earlier[1::2], strict=True)))
    template = chat.template
    end = next((token for token in template.before_next_user if token in template.stop), template.stop[0])
    return Tokens(opening + chat.encode(request) + template.before_reply, [*chat.encode(reply), end])


def packed(dialogues: list[Tokens]) -> Batch:
    return in_rows([dialogues[at : at + DIALOGUES_A_ROW] for at in range(0, len(dialogues), DIALOGUES_A_ROW)])


def in_rows(groups: Sequence[Sequence[Tokens]]) -> Batch:
    rows = list(map(_row, groups))
    tokens, positions, owners, labels = (
        pad_sequence([torch.tensor(row) for row in column], batch_first=True, padding_value=padding)
        for column, padding in zip(zip(*rows, strict=True), (0, 0, _PADDING, IGNORED), strict=True)
    )
    keys = owners[:, None, :]
    visible = ((keys == owners[:, :, None]) | (keys == _SHARED)).tril()  # [rows, queries, keys]
    mask = torch.zeros(visible.shape).masked_fill(~visible, -torch.inf)
    return Batch({"input_ids": tokens, "position_ids": positions, "attention_mask": mask[:, None]}, labels)


def _row(dialogues: Sequence[Tokens]) -> tuple[list[int], list[int], list[int], list[int]]:
    """A prompt's last token is never shared: it predicts the answer's first."""
    columns = zip(*(dialogue.prompt[:-1] for dialogue in dialogues), strict=False)
    tokens = [column[0] for column in itertools.takewhile(lambda column: len(set(column)) == 1, columns)]
    shared = len(tokens)
    positions, owners, labels = list(range(shared)), [_SHARED] * shared, [IGNORED] * shared
    for owner, (prompt, answer) in enumerate(dialogues, start=1):
        own = prompt[shared:] + answer
        tokens += own
        positions += range(shared, shared + len(own))
        owners += [owner] * len(own)
        labels += answer_labels(own, [False] * (len(prompt) - shared) + [True] * len(answer))
    return tokens, positions, owners, labels
