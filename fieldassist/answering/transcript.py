"""Collects the lines of an answer, numbering what they cite."""

import math
from collections.abc import Iterator

from fieldassist.answer import Evidence, Sentence, WeighedPath
from fieldassist.answering.outline import Enquiry, Line, notice
from fieldassist.answering.writer import Selection
from fieldassist.knowledge.records import Fact, LabelUse
from fieldassist.knowledge.schema import name_of
from fieldassist.method.filtering import KEEP_BAR
from fieldassist.safety.labels import label_text


def evidence(record: Fact | LabelUse) -> Evidence:
    if isinstance(record, Fact):
        about = {"text": record.full_text, "subject": name_of(record.subject), "relation": record.relation}
    else:
        about = {"text": label_text(record), "subject": record.product, "relation": "label use"}
    return Evidence(id=record.id, source=record.source, reviewed=record.reviewed, crop=record.crop or None, **about)


class Transcript:
    def __init__(self) -> None:
        self.sentences: list[Sentence] = []
        self.paths: list[WeighedPath] = []
        self._numbers: dict[Fact | LabelUse, int] = {}
        self._heading = ""

    @property
    def facts(self) -> list[Evidence]:
        return list(map(evidence, self._numbers))

    @property
    def text(self) -> str:
        return "\n".join(map(str, self.sentences))

    def cite(self, line: Line) -> list[int]:
        return [self._numbers.setdefault(record, len(self._numbers) + 1) for record in line.cites]

    def add(self, line: Line) -> Sentence:
        citations = self.cite(line)
        heading = line.heading if line.heading != self._heading else ""
        self._heading = line.heading
        self.sentences.append(Sentence(kind=line.kind, text=line.text, citations=citations, heading=heading))
        return self.sentences[-1]

    def review_notice(self) -> Iterator[Line]:
        unreviewed = [str(number) for record, number in self._numbers.items() if not record.reviewed]
        if unreviewed:
            which = "these facts" if len(unreviewed) == len(self._numbers) else f"[{', '.join(unreviewed)}]"
            yield notice(f"Not reviewed: no agronomist has checked {which}.")

    def explain(self, enquiry: Enquiry, selection: Selection) -> None:
        weighing = enquiry.weighing
        kept, bar = weighing.best(), KEEP_BAR * weighing.scores.max()
        for index, path in enumerate(weighing.paths):
            score, gain = float(weighing.scores[index]), float(weighing.gain[index])
            shown = index in kept or (len(path.facts) == 1 and path.end in selection.own)
            if index in kept:
                reason = "of the kind asked for" if path.fits_intent else "close to the question's detail"
            elif shown:
                reason = "a warning goes with all advice"
            elif score >= bar:
                reason = "enough better paths were kept"
            else:
                reason = "others answer more closely" if path.fits_intent else "not of the kind asked for"
            self.paths.append(
                WeighedPath(
                    facts=[fact.id for fact in path.facts],
                    text=path.text,
                    similarity=round(float(weighing.similarity[index]), 3),
                    entropy_gain=None if math.isnan(gain) else round(gain, 3),
                    score=round(score, 3),
                    kept=shown,
                    reason=reason,
                )
            )
        self.paths += [
            WeighedPath(
                facts=[fact.id for fact in path.facts],
                text="",
                similarity=0,
                entropy_gain=None,
                score=0,
                kept=False,
                reason="names a banned active",
            )
            for path in enquiry.banned
        ]
