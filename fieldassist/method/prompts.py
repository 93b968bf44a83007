"""What the decoder is asked. The openings never change, so their KV entries are computed once."""

from collections.abc import Sequence

from fieldassist.models.chat import Chat

QUESTION_TOKENS = 64
PATH_TOKENS = 128

_PROBE_SYSTEM = "You advise farmers. Answer in one short sentence."
WRITER_SYSTEM = "You advise farmers. Answer with all of the given facts, in their own words. Add nothing."
# Invented crops and problems: nothing here may pass for a fact.
WRITER_EXAMPLES = (
    (
        "Question: How do I control ring rot in moonberry?\nFacts:\n"
        "- Cut out infected canes.\n- Burn the prunings.\n- Keep the rows free of weeds so that air can move.",
        "Cut out infected canes and burn the prunings. Also keep the rows free of weeds so that air can move.",
    ),
    (
        "Question: TELL ME ABOUT BLUE FLECK\nFacts:\n"
        "- Small blue flecks, 1-2 mm wide, appear on older leaves.\n- Warm, still nights favour it.",
        "Small blue flecks, 1-2 mm wide, appear on older leaves. Warm, still nights favour it.",
    ),
)


def _question(chat: Chat, question: str) -> list[int]:
    return chat.encode(f"Question: {question}")[:QUESTION_TOKENS]


def probe_prefix(chat: Chat, question: str) -> list[int]:
    return chat.opening(_PROBE_SYSTEM) + _question(chat, question)


def probe_branch(chat: Chat, path: str | None) -> list[int]:
    """The rest of the prompt with one path, or with none."""
    knowledge = chat.encode(f"\nFact: {path}")[:PATH_TOKENS] if path else []
    return knowledge + chat.template.before_reply


def writer_request(chat: Chat, question: str, facts: Sequence[str]) -> str:
    return chat.decode(_question(chat, question)) + "\nFacts:" + "".join(f"\n- {fact}" for fact in facts)


def writer_prompt(chat: Chat, question: str, facts: Sequence[str]) -> list[int]:
    """The decoder's adapter was trained on this format: change it, and train that again."""
    request = chat.encode(writer_request(chat, question, facts))
    return chat.opening(WRITER_SYSTEM, WRITER_EXAMPLES) + request + chat.template.before_reply


def evidence_tokens(chat: Chat, facts: Sequence[str]) -> list[int]:
    """The facts as an answer that copies them would spell them: the source of drafts."""
    return chat.encode(" ".join(facts))


def token_limit(evidence: Sequence[int]) -> int:
    return len(evidence) * 5 // 4 + 16
