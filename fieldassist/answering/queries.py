"""Answers to questions about sets and numbers: the query's result, printed by code."""

from fieldassist.answering.outline import Enquiry, Line, Outline, candidate, notice
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.plans import Match
from fieldassist.knowledge.schema import name_of
from fieldassist.text import capitalised
from fieldassist.understanding.planner import Parsed
from fieldassist.understanding.request import Topic

MOST_LISTED = 60
_PLURALS = {"variety": "varieties"}


def answer_query(knowledge: Knowledge, parsed: Parsed) -> Outline:
    plan = parsed.plan
    matches = knowledge.graph.execute(plan)
    kinds = _PLURALS.get(plan.kind, f"{plan.kind}s")
    conditions = f" ({'; '.join(parsed.conditions)})" if parsed.conditions else ""
    found = {0: f"No {kinds}", 1: f"1 {plan.kind}"}.get(len(matches), f"{len(matches)} {kinds}")
    lines: list[Line | Enquiry] = [Line("title", f"{found} on record{conditions}")]
    lines += map(_result, matches[:MOST_LISTED])
    if len(matches) > MOST_LISTED:
        lines.append(notice(f"And {len(matches) - MOST_LISTED} more. Add a condition to narrow the list."))
    only = matches[0].entity if len(matches) == 1 and plan.kind == "problem" else ""
    return Outline(
        "answered",
        lines,
        [candidate(knowledge, match.entity, plan.crop, 1) for match in matches],
        count=len(matches) if plan.operation == "count" else None,
        settled=[Topic(plan.crop, only)],
    )


def _result(match: Match) -> Line:
    figures = dict.fromkeys(f"{fact.relation} {name_of(fact.object)}" for fact in match.facts if fact.low is not None)
    telling = [fact for fact in match.facts if fact.relation not in ("is a", "affects", "variety of")]
    text = capitalised(name_of(match.entity)) + (f": {', '.join(figures)}" if figures else "")
    return Line("quoted", text, list(dict.fromkeys(telling or match.facts[:1])))
