"""Answers about a problem that is known for certain: its facts, comparisons, and label rows."""

from collections.abc import Sequence
from dataclasses import replace

from fieldassist.answering.outline import Enquiry, Line, Outline, candidate, notice, quoted
from fieldassist.answering.products import LabelDesk
from fieldassist.answering.retrieval import enquire, title
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.schema import name_of
from fieldassist.safety.register import Register
from fieldassist.text import capitalised, listed
from fieldassist.understanding.request import Request, Topic


class Adviser:
    def __init__(self, knowledge: Knowledge, register: Register, contact: str) -> None:
        self._knowledge = knowledge
        self._register = register
        self.labels = LabelDesk(knowledge, register)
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
        rows = self.labels.offers(crop, subject) if wanted == "control" else []
        if not enquiry and not rows:
            missing = (
                f"I have no facts on that ({wanted.replace('_', ' ')}) for {title(subject, crop)}. {self.referral}"
            )
            return replace(outline, status="unknown", blocks=[notice(missing)])
        blocks += rows or [notice(self._register.no_row(crop, subject))] * (intent == "product")
        return outline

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
