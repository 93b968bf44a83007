"""Answers about a problem that is known for certain: its facts, comparisons, and label rows."""

from collections.abc import Sequence
from dataclasses import replace

from fieldassist.answering.outline import Enquiry, Line, Outline, candidate, notice, quoted
from fieldassist.answering.retrieval import enquire, title
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import nearest
from fieldassist.knowledge.schema import name_of
from fieldassist.safety.labels import Register, label_text
from fieldassist.text import capitalised, listed, name_key
from fieldassist.understanding.request import Request, Topic

MOST_LABEL_ROWS = 10


class Adviser:
    def __init__(self, knowledge: Knowledge, register: Register, contact: str) -> None:
        self._knowledge = knowledge
        self._register = register
        self.referral = f"Ask {contact}."

    def about(self, subject: str, crop: str, intent: str, request: Request | None = None) -> Outline:
        blocks: list[Line | Enquiry] = [Line("title", capitalised(title(subject, crop)))]
        is_problem = subject.startswith("problem:")
        outline = Outline("answered", blocks, settled=[Topic(crop, subject if is_problem else "")])
        if is_problem:
            outline.candidates = [candidate(self._knowledge, subject, crop, 1)]
        wanted = "control" if intent == "product" else intent
        if enquiry := enquire(
            self._knowledge, self._register, subject, crop, wanted, None if intent == "product" else request
        ):
            blocks.append(enquiry)
        rows = self._label_lines(crop, subject) if wanted == "control" else []
        if not enquiry and not rows:
            missing = (
                f"I have no facts on that ({wanted.replace('_', ' ')}) for {title(subject, crop)}. {self.referral}"
            )
            return replace(outline, status="unknown", blocks=[notice(missing)])
        blocks += rows or [notice(self._register.no_row(crop, subject))] * (intent == "product")
        return outline

    def products(self, request: Request, crop: str, problem: str) -> Outline:
        """A question on named products or actives is answered from label rows alone."""
        settled = [Topic(crop, problem)]
        found = [candidate(self._knowledge, problem, crop, 1)] if problem else []
        lines: list[Line | Enquiry] = []
        for product in request.products:
            if self._register.is_banned(product):
                lines.append(notice(f"{capitalised(product)} is banned. Do not use it."))
            elif similar := self._similar_products(product):
                others = tuple(other for other in request.products if other != product)
                options = {name: replace(request.about(*settled), products=(name, *others)) for name in similar}
                asked = Line("question", f'I know no product called "{product}". Do you mean {listed(similar, "or")}?')
                return Outline("clarify", [asked], found, options, settled=settled)
            else:
                lines += self._label_lines(crop, problem, [product]) or [
                    notice(self._register.no_row(crop, problem, [product]))
                ]
        if len(request.products) > 1:
            lines.append(notice("I cannot tell whether products may be mixed."))
        listed_use = any(isinstance(line, Line) and line.cites for line in lines)
        banned = all(map(self._register.is_banned, request.products))
        return Outline("answered" if listed_use or banned else "unknown", lines, found, settled=settled)

    def compare(self, problems: Sequence[str], crop: str) -> Outline:
        facts = self._knowledge.graph.problem_facts(crop, ["looks like", "symptom"])
        names = listed(map(name_of, problems))
        lines: list[Line | Enquiry] = [Line("title", f"{capitalised(names)} on {crop}")]
        contrasts = [fact for fact in facts if fact.subject in problems and fact.object in problems]
        lines += [quoted(fact, "Telling them apart") for fact in contrasts]
        for problem in problems if len(problems) > 2 or not contrasts else ():
            signs = [fact for fact in facts if fact.subject == problem and fact.relation == "symptom"]
            lines += [quoted(fact, f"Signs of {name_of(problem)}") for fact in signs[:4]]
        found = [candidate(self._knowledge, problem, crop, 1) for problem in problems]
        if len(lines) == 1:
            return Outline("unknown", [notice(f"I have no signs on record for {names}. {self.referral}")], found)
        return Outline("answered", lines, found, settled=[Topic(crop, problem) for problem in problems])

    def _label_lines(self, crop: str, problem: str, products: Sequence[str] = ()) -> list[Line]:
        uses = self._register.uses(crop, problem, products)
        lines = [Line("label", label_text(use), [use], "Label rows") for use in uses[:MOST_LABEL_ROWS]]
        more = len(uses) - len(lines)
        return lines + [notice(f"{more} more label rows fit. Name a product and a problem to see them.")] * bool(more)

    def _similar_products(self, typed: str) -> list[str]:
        """Products match exactly or are confirmed."""
        lexicon, key, kinds = self._knowledge.lexicon, name_key(typed), ["product", "active"]
        if lexicon.lookup(key, kinds):
            return []
        keys = lexicon.keys("product") + lexicon.keys("active")
        close = nearest(key, keys, 2) or [other for other in keys if other.startswith(key) or key.startswith(other)]
        return sorted({name_of(name.entity) for other in close for name in lexicon.lookup(other, kinds)})[:8]
