"""Question, evidence and answer triples from a snapshot's facts, with whole crops held out."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import regex

from fieldassist.answering.retrieval import INTENTS, title
from fieldassist.answering.writer import wordable
from fieldassist.errors import FieldassistError
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import RELATIONS, kind_of, name_of
from fieldassist.method import prompts
from fieldassist.models.chat import Chat
from fieldassist.text import capitalised, fold, listed, name_key
from fieldassist_export.questions.examples import choose_options
from fieldassist_export.questions.synthetic import lines
from fieldassist_export.tuning.chats import Dialogue, Message

HELD_OUT_SHARE = 0.2
# How often each is drawn. A list of several facts has more to teach than a single one.
_INTENT_WEIGHTS = {"control": 5, "symptoms": 3, "overview": 3, "prevent": 2, "cause": 1.5, "crop_facts": 5}
_INTENT_WEIGHTS |= dict.fromkeys(("conditions", "spread", "scout", "compare"), 0.7)


@dataclass(frozen=True)
class Triple:
    question: str
    crop: str
    evidence: list[Fact]

    @property
    def answer(self) -> str:
        """Every fact in its order and its own words. A sentence each reads best, and keeps each citation apart."""
        texts = [capitalised(fact.text) for fact in self.evidence]  # or the writer would not see a sentence begin
        return " ".join(text if text.endswith((".", "!", "?")) else f"{text}." for text in texts)

    def dialogue(self, chat: Chat) -> Dialogue:
        """The writer's own prompt, turn by turn."""
        request = prompts.writer_request(chat, self.question, [fact.text for fact in self.evidence])
        messages = [Message(role="system", content=prompts.WRITER_SYSTEM)]
        for asked, said in (*prompts.WRITER_EXAMPLES, (request, self.answer)):
            messages += [Message(role="user", content=asked), Message(role="assistant", content=said)]
        traced = {"messages": messages, "crop": self.crop, "facts": [fact.id for fact in self.evidence]}
        return Dialogue.model_validate(traced)

    def case(self) -> dict[str, object]:
        """For `fieldassist eval`."""
        ids = [fact.id for fact in self.evidence]
        return {"question": self.question, "crop": self.crop, "facts": ids, "reference": self.answer}


def crop_of(fact: Fact) -> str:
    return name_of(fact.subject) if kind_of(fact.subject) == "crop" else fact.crop


def held_out_crops(facts: Sequence[Fact], named: Sequence[str], rng: random.Random) -> list[str]:
    """Those named, or else a fifth. A snapshot of one crop has none to spare."""
    crops = sorted({crop_of(fact) for fact in facts if fact.relation != "is a"} - {""})
    by_key = {name_key(crop): crop for crop in crops}
    if unknown := [name for name in named if name_key(name) not in by_key]:
        raise FieldassistError(f"The snapshot has no facts on {listed(unknown)}. Its crops: {', '.join(crops)}.")
    count = max(round(HELD_OUT_SHARE * len(crops)), len(crops) > 1)
    return sorted({by_key[name_key(name)] for name in named} or rng.sample(crops, count))


def split(facts: Sequence[Fact], crops: Collection[str]) -> tuple[list[Fact], list[Fact]]:
    """To train on, and held out. Crops share sentences, and one that a held-out crop has is never trained on."""
    held_out = [fact for fact in facts if crop_of(fact) in crops]
    unseen = {fold(fact.text) for fact in held_out}
    return [fact for fact in facts if fold(fact.text) not in unseen], held_out


def triples(facts: Sequence[Fact], chat: Chat, rng: random.Random, narrow: float = 0) -> Iterator[Triple]:
    """One for each subject and intent, in a weighted random order. `narrow` is the share that lose some facts."""
    topics: dict[tuple[str, str, str], list[Fact]] = defaultdict(list)
    for fact in sorted(facts, key=lambda fact: fact.order):
        for intent in _intents(fact):
            topics[crop_of(fact), fact.subject, intent].append(fact)
    wordings = {intent: _wordings(intent) for intent in _INTENT_WEIGHTS}
    for crop, subject, intent in sorted(topics, key=lambda topic: rng.expovariate(_INTENT_WEIGHTS[topic[2]])):
        evidence = topics[crop, subject, intent]
        if rng.random() < narrow:  # as the filter does for a detailed question
            evidence = sorted(rng.sample(evidence, rng.randint(1, len(evidence))), key=lambda fact: fact.order)
        question = INTENTS[intent][0].format(title(subject, crop))
        if crop and kind_of(subject) in ("problem", "crop") and rng.random() < 0.6:
            question = choose_options(rng.choice(wordings[intent]), rng).format(crop=crop, problem=name_of(subject))
        if evidence := wordable(chat, evidence):
            yield Triple(" ".join(question.split()), crop, evidence)


def _intents(fact: Fact) -> list[str]:
    """IT's own relations are part of an overview."""
    of_problem = kind_of(fact.subject) == "problem"
    if fact.relation not in RELATIONS:
        return ["overview" if of_problem else "crop_facts"]
    intents = [intent for intent in _INTENT_WEIGHTS if (intent != "crop_facts") == of_problem]
    return [one for one in intents if fact.relation in INTENTS[one][1] and (one != "overview" or fact.rank < 2)]


def _wordings(intent: str) -> list[str]:
    """Those that name the subject once, and nothing but its crop."""
    wanted = [["crop"]] if intent == "crop_facts" else [["problem"], ["crop", "problem"]]
    return [line for line in lines(intent) if sorted(regex.findall(r"\{(\w+)\}", line)) in wanted]
