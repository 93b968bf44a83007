"""Training questions made by filling model-written wordings with a snapshot's names."""

import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import regex

from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.schema import kind_of, name_of
from fieldassist.safety.pesticides import known_actives
from fieldassist_export.questions.examples import Example, choose_options

WORDINGS = Path(__file__).with_name("wordings")
_ROLES = {"other_crop": "mention", "other_problem": "mention"}
_OPENINGS = "(hi,|hello|please|sir,|quick question:|ok so|tell me|asked about|farmer wants to know|query:|and)"
_CLOSINGS = "(thanks|please help|thank you.|please|any ideas?|see photo.|it is urgent)"
_SYLLABLES = "ka ra mu li to ban sor pe gu dha ni vel zo chi mor ta bu len yam ko sha ri ple don".split()


def lines(name: str) -> list[str]:
    return [line for line in (WORDINGS / f"{name}.txt").read_text(encoding="utf-8").splitlines() if line.strip()]


def invented_word(rng: random.Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=rng.randint(2, 3)))


class Filler:
    def __init__(self, tables: Tables, rng: random.Random) -> None:
        self._rng = rng
        names = defaultdict(list)
        for name in tables.names:
            names[kind_of(name.entity)].append(name.name)
        self._signs = defaultdict(list)
        for fact in tables.facts:
            if fact.relation == "symptom":
                self._signs[fact.crop, fact.subject].append(fact.text)
        self._pairs = list(self._signs)
        self._names = names
        self._lists = {name: lines(f"_{name}") for name in ("symptoms", "absent", "vague_problems", "products")}

    def name(self, role: str) -> str:
        """Now and then an invented one, so that roles are learnt from the sentence and not from a list."""
        rng = self._rng
        crop, problem = rng.choice(self._pairs)
        if role.endswith("crop"):
            options = [
                crop,
                crop + "es" * crop.endswith("o"),
                rng.choice(self._names["crop"]),
                invented_word(rng),
            ]
            return rng.choices(options, [5, 2, 4, 0.6])[0]
        if role.endswith("problem"):
            invented = f"{invented_word(rng)} {rng.choice(['', 'rot', 'beetle', 'virus', 'spot', 'worm'])}".strip()
            vague = rng.choice(self._lists["vague_problems"])
            return rng.choices([name_of(problem), rng.choice(self._names["problem"]), vague, invented], [12, 5, 2, 1])[
                0
            ]
        if role == "product":
            return rng.choice(rng.choice([self._lists["products"], known_actives()]))
        if role == "symptom" and rng.random() < 0.3:
            return rng.choice(self._signs[crop, problem]).rstrip(".").lower()
        return rng.choice(self._lists["symptoms" if role == "symptom" else "absent"])

    def fill(self, intent: str, template: str) -> Example:
        rng = self._rng
        if intent != "followup" and rng.random() < 0.12:
            template = f"{_OPENINGS} {template}"
        if rng.random() < 0.06:
            template = f"{template} {_CLOSINGS}"
        chosen = choose_options(template, rng)
        markup = regex.sub(r"\{(\w+)\}", lambda slot: f"[{_ROLES.get(slot[1], slot[1])}: {self.name(slot[1])}]", chosen)
        return Example.parse(intent, markup)

    def description(self, others: Sequence[str] = ()) -> Example:
        """Signs with no question around them, as a handbook or a hurried user gives them."""
        rng = self._rng
        if rng.random() < 0.35:
            sign = self.name("symptom")
            part = regex.search(r"(?<=. )(?:leaves|leaf|fruits?|stems?|plants?|roots|seedlings|pods)\b", sign)
            if part:
                before, after = sign[: part.start() - 1], sign[part.start() :]
                return Example.parse("diagnose", f"[symptom: {before}] [crop: {self.name('crop')}] [symptom: {after}]")
            return Example("diagnose", (("symptom", sign),))
        signs = self._signs[rng.choice(self._pairs)]
        own = " ".join(rng.sample(signs, rng.randint(1, min(3, len(signs)))))
        return Example("diagnose", (("symptom", rng.choice(others) if others and rng.random() < 0.5 else own),))

    def renamed(self, example: Example) -> Example:
        """A real call about other crops and problems."""
        swap = ("crop", "problem") if example.intent != "livestock" else ()
        pieces = ((role, self.name(role) if role in swap else text) for role, text in example.pieces)
        return Example(example.intent, tuple(pieces))
