"""What the decoder writes before the check. A user never sees its faults, since what fails is quoted instead."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing

from fieldassist import Answer, Assistant, Conversation
from fieldassist.answering import writer
from fieldassist.answering.outline import Enquiry
from fieldassist.method.decoding import Step
from fieldassist.models.decoder import Context
from fieldassist.safety.check import supporting_facts
from fieldassist.text import mostly_latin
from kg_snapshot.evaluation.cases import Case
from kg_snapshot.evaluation.facts import conveys
from kg_snapshot.evaluation.scoring import Tallies

_RATIOS = {"rejected": "sentences", "conveyed": "facts", "worded": "facts", "drafted": "tokens"}


def enquiries(assistant: Assistant, question: str, crop: str = "") -> list[Enquiry]:
    request = assistant.parts.interpreter.interpret(question, crop, Conversation())
    return [block for block in assistant.parts.router.outline(request).blocks if isinstance(block, Enquiry)]


def writing_tallies(assistant: Assistant, case: Case, answer: Answer) -> Tallies:
    """The facts are chosen without the entropy filter, so that two decoders are given the same."""
    counts: Counter[str] = Counter()
    if answer.facts and not case.photos and mostly_latin(case.question):
        for enquiry in enquiries(assistant, case.question, case.crop):
            counts += _written(assistant.contexts.writer, enquiry)
    return {measure: (counts[measure], counts[among]) for measure, among in _RATIOS.items()}


def _written(context: Context, enquiry: Enquiry) -> Counter[str]:
    """Unlike the writer, this goes on after a rejected sentence."""
    chat, selection, counts, said = context.decoder.chat, writer.select(enquiry), Counter[str](), []
    if not (facts := writer.wordable(chat, selection.own)):
        return counts
    unsaid = list(facts)

    def counted(steps: Iterator[Step]) -> Iterator[Step]:
        for step in steps:
            counts.update(tokens=1, drafted=step.drafted)
            yield step

    with closing(writer.unchecked(context, enquiry.question, facts, writer.weighting(context, selection))) as steps:
        for text in writer.sentences(
            chat, counted(steps), lambda one: len(supporting_facts(one, unsaid)) == len(unsaid)
        ):
            cited = supporting_facts(text, unsaid)
            counts.update(sentences=1, rejected=not cited, worded=len(cited))
            said.append(text)
            unsaid[:] = [fact for fact in unsaid if fact not in cited]
            if not unsaid:
                break
    counts.update(facts=len(facts), conveyed=sum(conveys(" ".join(said), fact.text) for fact in facts))
    return counts
