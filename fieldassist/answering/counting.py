"""Answers "how many?" and "how ripe?" about photos, or says what it was not taught."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fieldassist.answer import PhotoFinding
from fieldassist.answering.outline import Line, Outline, notice, refusal
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.vision import VisionTower
from fieldassist.photos.counter import Counter, CounterHeader, Range
from fieldassist.photos.counting import OTHER_THING, SHORT_SIDE, TOO_FAR, Survey, Tally
from fieldassist.photos.files import open_photo
from fieldassist.photos.quality import TIPS
from fieldassist.photos.sighting import Sighting
from fieldassist.text import base_form, base_forms, capitalised, listed, one_line
from fieldassist.understanding.counts import RIPE, UNRIPE, CountQuestion
from fieldassist.understanding.request import Request, Topic

_FLAWS = TIPS | {
    "glaring": "is washed out. Take it again with the sun behind you",
    "blurred": "is blurred. Hold the phone still, and take it again",
    "no plant": "shows no plant that I can see",
    TOO_FAR: "shows the {things} too small. Go closer, or send the photo at its full size",
    OTHER_THING: "looks more like {rival} than {things}",
}


@dataclass(frozen=True)
class _Task:
    counter: Counter
    labels: Sequence[str]  # those asked for
    kind: str = ""  # the word for them, unless they are all


class Reckoner:
    def __init__(self, snapshot: Snapshot, tower: VisionTower) -> None:
        name = f"A counter in {snapshot.path}"
        self._counters = [Counter.from_bytes(part, name) for part in snapshot.parts_of("counters")]
        self._tower = tower
        self._sightings: Sequence[Sighting] = ()
        self._tallies: dict[tuple[Path, int], Tally] = {}  # of the last photos, for follow-ups

    def outline(self, asked: CountQuestion, request: Request, sightings: Sequence[Sighting]) -> Outline:
        if sightings is not self._sightings:
            self._sightings, self._tallies = sightings, {}
        corrected = " ".join(request.notes).lower()
        asked = replace(asked, rest=tuple(word for word in asked.rest if f'"{word}"' not in corrected))
        if len(asked.crops) > 1:
            outline = refusal(f"Ask about {listed(asked.crops)} one at a time. {self._repertoire()}")
        else:
            outline = self._on_crop(asked, asked.crops[0] if asked.crops else request.topics[0].crop)
        outline.blocks[:0] = map(notice, request.notes)
        outline.photos = outline.photos or [PhotoFinding(path=str(sighting.path)) for sighting in sightings]
        return outline

    def _on_crop(self, asked: CountQuestion, crop: str) -> Outline:
        counters = [counter for counter in self._counters if crop in ("", counter.header.crop)]
        tasks = [task for counter in counters if (task := _task(counter, asked))]
        if not tasks:
            outline = refusal(f"{_untaught(asked, crop, bool(counters))} {self._repertoire()}")
        else:
            tallies = self._tallied([task.counter for task in tasks])
            task, own = max(zip(tasks, tallies, strict=True), key=lambda pair: _found(pair[1]))
            if crop or _found(own):
                crop = task.counter.header.crop
                outline = self._counted(asked, task, own)
            else:
                things = listed((task.counter.header.things for task in tasks), "or")
                outline = refusal(f"I can make out no {things} to count. {self._repertoire()}")
                outline.blocks[:0] = self._flaws(task.counter.header, own, but=OTHER_THING)
        outline.settled = [Topic(crop)]
        return outline

    def _tallied(self, counters: Sequence[Counter]) -> list[list[Tally]]:
        for sighting in self._sightings:
            survey = functools.cache(lambda path: Survey(self._tower, open_photo(path, SHORT_SIDE).image))
            for counter in counters:
                if (key := (sighting.path, id(counter))) not in self._tallies:
                    tally = survey(sighting.path).tally(counter)
                    # "No plant" was judged for leaves, so it only explains a count that found nothing.
                    flaw = tally.flaw if any(tally.counts) else sighting.flaw or tally.flaw
                    self._tallies[key] = replace(tally, flaw=flaw)
        return [[self._tallies[sighting.path, id(counter)] for sighting in self._sightings] for counter in counters]

    def _counted(self, asked: CountQuestion, task: _Task, tallies: Sequence[Tally]) -> Outline:
        header = task.counter.header
        if asked.ripeness and not header.ripe:
            return refusal(f"I was not taught to tell whether {header.things} are ripe. {self._repertoire()}")
        photos = [
            PhotoFinding(path=str(sighting.path), flaw=tally.flaw, tiles=tally.tiles, points=tally.points)
            for sighting, tally in zip(self._sightings, tallies, strict=True)
        ]
        named = [(_name(seen), tally) for seen, tally in zip(self._sightings, tallies, strict=True) if not tally.flaw]
        usable, flaws = [tally for _, tally in named], self._flaws(header, tallies)
        if not usable:
            return Outline("unknown", [*flaws], photos=photos)
        lines = list(_figures(task, usable, asked.how_many))
        if len(usable) > 1:
            lines += [Line("quoted", f"{name}: {_about(_summed(header, [one], task.labels))}.") for name, one in named]
            lines.append(notice("Whatever shows in two photos is counted twice."))
        if unlike := [name for name, tally in named if tally.unfamiliar]:
            lines.append(notice(f"The range is less sure for {listed(unlike)}: I was taught on other kinds of photo."))
        caveat = f"This is a model's estimate, of the {header.things} that show. {header.note}"
        count = _summed(header, usable, task.labels).best if asked.how_many else None
        return Outline("answered", [*lines, *flaws, notice(caveat.strip())], count=count, photos=photos)

    def _flaws(self, header: CounterHeader, tallies: Sequence[Tally], but: str = "") -> list[Line]:
        return [
            notice(f"I cannot count in {_name(sighting)}: it {reason}.")
            for sighting, tally in zip(self._sightings, tallies, strict=True)
            if tally.flaw and tally.flaw != but
            for reason in [_FLAWS[tally.flaw].format(things=header.things, rival=tally.rival)]
        ]

    def _repertoire(self) -> str:
        headers = [counter.header for counter in self._counters]
        known = [header.things + " (ripe or unripe)" * bool(header.ripe) for header in headers]
        return f"I can count {listed(known)}; IT can teach me more." if known else "IT can teach me to count."


def _task(counter: Counter, asked: CountQuestion) -> _Task | None:
    """None unless the counter knows every word: "how many rotten apples" must not get the count of all."""
    header, said = counter.header, set(map(base_form, asked.rest))
    things = base_forms(header.things)
    if asked.crops and not {*asked.said, *base_forms(header.crop), "fruit"}.issuperset(things[-1:]):
        return None  # "apples" are not "apple blossoms"
    said -= set(things)
    named = [label for label in header.labels if set(base_forms(label)) <= said]
    if said - {form for label in named for form in base_forms(label)}:
        return None
    if len(asked.ripeness) == 1 and header.ripe:
        state = {RIPE: header.ripe, UNRIPE: header.unripe}[asked.ripeness[0]]
        return _Task(
            counter, [label for label in named or state if label in state], " ".join([*asked.ripeness, *named])
        )
    some = 0 < len(named) < len(header.labels)
    return _Task(counter, named, listed(named, "or")) if some else _Task(counter, header.labels)


def _untaught(asked: CountQuestion, crop: str, has_counters: bool) -> str:
    if has_counters:
        unknown = listed((f'"{word}"' for word in asked.rest[:3] or [crop]), "or")
        return f"I was not taught to pick out {unknown} in a photo."
    skill = "count" if asked.how_many else "judge ripeness"
    return f"I was not taught to {skill} in photos{f' of {crop}' if crop else ''}."


def _found(tallies: Sequence[Tally]) -> int:
    return sum(sum(tally.counts) for tally in tallies)


def _name(sighting: Sighting) -> str:
    return one_line(sighting.path.name)


def _summed(header: CounterHeader, tallies: Sequence[Tally], labels: Sequence[str]) -> Range:
    """Photos of one place err the same way, so their ranges add up."""
    ranges = [header.ranged(tally.counts, labels, tally.widening) for tally in tallies]
    return Range(*map(sum, zip(*ranges, strict=True)))


def _about(found: Range) -> str:
    best = f"about {found.best}" if found.best else "none seen"
    return f"{best} (likely {found.low} to {found.high})" if found.low < found.high else best


def _figures(task: _Task, tallies: Sequence[Tally], how_many: bool) -> Iterator[Line]:
    header = task.counter.header
    total, asked = (_summed(header, tallies, labels) for labels in (header.labels, task.labels))
    where = f" in {len(tallies)} photos" if len(tallies) > 1 else ""
    title = capitalised(f"{task.kind} {header.things}{where}".strip())
    if how_many or not (task.kind and total.best):
        yield Line("title", f"{title}: {_about(asked)}")
    else:
        share = 5 * round(20 * asked.best / total.best)
        yield Line("title", f"{title}: about {asked.best} of {total.best}, or {share}%")
    groups = {"In all": header.labels, "Ripe": header.ripe, "Unripe": header.unripe}
    if not header.ripe and header.labels[1:]:
        groups |= {capitalised(label): [label] for label in header.labels}
    for name, labels in groups.items():
        if total.best and labels and not (how_many and list(labels) == list(task.labels)):
            yield Line("quoted", f"{name}: {_about(_summed(header, tallies, labels))}.")
