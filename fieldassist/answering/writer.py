"""Words the kept facts. Only checked sentences leave here, and whatever they leave out is quoted."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import regex

from fieldassist.answering.outline import Enquiry, Line, quoted
from fieldassist.arrays import Floats
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import heading, is_advice, name_of, place
from fieldassist.method import decoding, prompts
from fieldassist.models.chat import Chat
from fieldassist.models.decoder import Context
from fieldassist.safety.check import may_pass, supporting_facts
from fieldassist.text import mostly_latin

MOST_WORDED_TOKENS = 280  # the prompt, these and their answer must fit the KV cache
# Sprays and warnings are always quoted, after the non-chemical steps.
_NEVER_WORDED = ("treated with", "warning")
_SENTENCE_END = regex.compile(r"(?<=[.!?])\s+(?=[\p{Lu}\d])|\n")


@dataclass(frozen=True)
class Selection:
    own: list[Fact]
    onward: list[tuple[Fact, ...]]  # paths through another entity, such as a virus's vector
    vectors: Floats

    @property
    def facts(self) -> list[Fact]:
        return list(dict.fromkeys([*self.own, *(fact for path in self.onward for fact in path)]))


def select(enquiry: Enquiry) -> Selection:
    weighing = enquiry.weighing
    kept = weighing.best()
    paths = [weighing.paths[index].facts for index in kept]
    own = [path[0] for path in paths if len(path) == 1]
    if any(is_advice(path[-1].relation) and path[-1].relation != "scouted by" for path in paths):
        own += enquiry.warnings
    own = sorted(set(own), key=lambda fact: fact.order)
    return Selection(own, [path for path in paths if len(path) > 1], weighing.vectors[kept])


def sentences(
    chat: Chat,
    steps: Iterator[decoding.Step],
    is_last: Callable[[str], bool],
    has_hope: Callable[[str], bool] = lambda _: True,
) -> Iterator[str]:
    """Split as they stream.

    `is_last` spares the pass that would only confirm the end, and `has_hope` those of a sentence that has strayed.
    """
    tokens: list[int] = []
    for step in steps:
        if step.token not in chat.template.stop:
            tokens.append(step.token)
        first, *rest = _SENTENCE_END.split(chat.decode(tokens).lstrip(), maxsplit=1)
        if rest or (first.endswith(".") and is_last(first)):
            yield first
            tokens = chat.encode(rest[0]) if rest else []
        elif not step.drafted and not has_hope(first):
            return
    if unfinished := chat.decode(tokens).strip():
        yield unfinished


def write(
    question: str, selection: Selection, context: Context | None, scorer: decoding.Scorer | None = None
) -> Iterator[Line]:
    """With no context, every fact is quoted."""
    waiting = list(selection.own)
    if context and (facts := wordable(context.decoder.chat, waiting)):
        for text, cited in _checked(context, question, facts, scorer or weighting(context, selection)):
            # Sections keep their order, whatever order the decoder chose.
            earlier = [fact for fact in waiting if place(fact.relation) < place(cited[0].relation)]
            yield from (quoted(fact, heading(fact.relation)) for fact in earlier)
            if all(fact in waiting for fact in cited):
                cautions = "".join(f" Caution: {fact.caution}" for fact in cited if fact.caution)
                yield Line("written", text + cautions, cited, heading(cited[0].relation))
                earlier += cited
            waiting = [fact for fact in waiting if fact not in earlier]
    last = [fact for fact in waiting if fact.relation in _NEVER_WORDED]
    yield from (quoted(fact, heading(fact.relation)) for fact in waiting if fact not in last)
    for path in selection.onward:
        yield Line("quoted", path[-1].full_text, path, f"Against {name_of(path[-1].subject)}")
    yield from (quoted(fact, heading(fact.relation)) for fact in last)


def wordable(chat: Chat, facts: Sequence[Fact]) -> list[Fact]:
    """The decoders write English; other scripts, and facts of several sentences, are quoted."""
    chosen, room = [], MOST_WORDED_TOKENS
    for fact in facts:
        if fact.relation not in _NEVER_WORDED and mostly_latin(fact.text) and not _SENTENCE_END.search(fact.text):
            room -= len(chat.encode(fact.text)) + 2
            if room >= 0:
                chosen.append(fact)
    return chosen


def weighting(context: Context, selection: Selection) -> decoding.Scorer:
    return decoding.kg_weighted(decoding.token_weights(context.decoder.token_similarity(selection.vectors)))


def unchecked(
    context: Context, question: str, facts: Sequence[Fact], scorer: decoding.Scorer
) -> Generator[decoding.Step]:
    chat, texts = context.decoder.chat, [fact.text for fact in facts]
    prompt, evidence = prompts.writer_prompt(chat, question, texts), prompts.evidence_tokens(chat, texts)
    limit = min(prompts.token_limit(evidence), context.decoder.config.capacity - len(prompt))
    return decoding.decode(context, prompt, limit, scorer, evidence)


def _checked(
    context: Context, question: str, facts: Sequence[Fact], scorer: decoding.Scorer
) -> Iterator[tuple[str, list[Fact]]]:
    chat, unsaid = context.decoder.chat, list(facts)

    def is_last(text: str) -> bool:
        return len(supporting_facts(text, unsaid)) == len(unsaid)

    with closing(unchecked(context, question, facts, scorer)) as steps:
        for text in sentences(chat, steps, is_last, lambda text: may_pass(text, unsaid)):
            if not (cited := supporting_facts(text, unsaid)):
                return  # once it has strayed, its drafts fail too, and quoting is quicker
            yield text if text.endswith((".", "!", "?")) else f"{text}.", cited
            unsaid[:] = [fact for fact in unsaid if fact not in cited]
            if not unsaid:
                return
