"""Where the journal meets the current snapshot: the label row of a spray, and whether saved advice still stands."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fieldassist.errors import InstallError
from fieldassist.journal.errors import WhichRow
from fieldassist.journal.records import SavedAnswer, SavedLabel, SavedLine, SavedSource, Spray, checked
from fieldassist.knowledge.records import LabelUse
from fieldassist.knowledge.schema import name_of
from fieldassist.safety.labels import label_text
from fieldassist.text import listed, name_key

if TYPE_CHECKING:
    from fieldassist.assistant import Assistant
    from fieldassist.safety.register import Register

NO_ROW = "none"
MOST_ROWS = 30
_CHOOSES_ROW = {"product", "crop", "target"}
_REGISTER_DATE = re.compile(r" register of [\d-]+")
_COPIED = ("id", "source", "registration", "actives", "reviewed", "pre_harvest", "re_entry")


class Labels:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant

    @property
    def _register(self) -> "Register":
        return self._assistant.parts.router.register

    def spray(self, field: str, product: str, crop: str, row: str = "", **details: Any) -> Spray:
        """A spray with its label row, not yet saved. Takes `target`, `rate`, `area`, `operator`, `note` and `when`.

        Where several rows fit, it raises `WhichRow`: call again with one's id as `row`, or with `NO_ROW`.
        """
        spray = checked(Spray(product=""), field=field, product=product, crop=crop, **details)
        try:
            crop = self._named(spray.crop, "crop")
        except InstallError as error:  # a broken install must not stop the record
            return spray.model_copy(update={"objections": [f"The register cannot be read. {error}"]})
        spray = spray.model_copy(update={"crop": crop, "target": self._named(spray.target, "problem", crop)})
        use = self._row(spray, row)
        found = {"product": use.product, "label": self._copy(use)} if use else {}
        return spray.model_copy(update=found | {"objections": list(self._objections(spray, use))})

    def corrections(self, saved: Spray, row: str = "", **changes: Any) -> dict[str, Any]:
        """What to give `Journal.correct`. The row that was copied stays, unless the use itself changes."""
        spray = checked(saved, **changes)
        changed = {name for name in changes if getattr(spray, name) != getattr(saved, name)}
        if row or changed & _CHOOSES_ROW:
            fresh = self.spray(row=row, **spray.model_dump(include={*_CHOOSES_ROW, "field", "when", "rate"}))
            return changes | {name: getattr(fresh, name) for name in (*_CHOOSES_ROW, "label", "objections")}
        if changed & {"when", "rate"}:
            use = LabelUse(**saved.label.row) if saved.label else None
            return changes | {"objections": list(self._objections(spray, use))}
        return changes

    def still_sound(self, answer: SavedAnswer) -> tuple[list[SavedLine], list[str]]:
        """The lines that may still be handed to a farmer, and notices about the rest."""
        stale = {number for number, cited in enumerate(answer.sources, start=1) if self._is_stale(cited)}
        if stale and answer.intent in ("product", "tank"):  # all of it rests on the row, cited or not
            return [], ["The advice is left out: its product is not offered now, or its label has changed. Ask again."]
        lines, heading = [], ""
        for line in answer.lines:
            heading = line.heading or heading
            if stale.isdisjoint(line.citations) and self._register.permits(line.text):
                lines.append(line.model_copy(update={"heading": heading}))
                heading = ""
        notices = ["Some advice is left out: a product in it is not offered now, or its label has changed."]
        notices *= len(lines) < len(answer.lines)
        if answer.snapshot not in ("", self._version):
            notices.append("The knowledge has been updated since this advice was given. Ask again before spraying.")
        if any(cited.label for cited in answer.sources):
            notices += self._register.notices()
        return lines, notices

    @property
    def _version(self) -> str:
        return self._assistant.parts.knowledge.manifest.version

    def _is_stale(self, cited: SavedSource) -> bool:
        if not cited.label:
            return False
        if not (use := self._register.row(cited.id)) or self._register.standing(use) != "authorised":
            return True
        return _REGISTER_DATE.sub("", label_text(use)) != _REGISTER_DATE.sub("", cited.label)

    def _named(self, typed: str, kind: str, crop: str = "") -> str:
        """Our name for an alias. Anything else stays as typed."""
        names = self._assistant.parts.knowledge.lexicon.lookup(name_key(typed), [kind])
        entities = {name.entity for name in names if name.crop in ("", crop)}
        return name_of(entities.pop()) if len(entities) == 1 else typed

    def _row(self, spray: Spray, row: str) -> LabelUse | None:
        uses = self._register.rows(spray.product, spray.crop) if spray.crop else []
        if row == NO_ROW or not (uses or row):
            return None
        if chosen := [use for use in uses if use.id == row]:
            return chosen[0]
        fitting = [use for use in uses if not spray.target or name_key(spray.target) in map(name_key, use.targets)]
        # An active names no product, even where the register has only one with it.
        by_active = any(name_key(spray.product) in map(name_key, use.active_names) for use in fitting)
        if len(fitting) == 1 and not row and not by_active:
            return fitting[0]
        offered = fitting or uses
        question = f"Which label row did this spray of {spray.product} on {spray.crop} follow?"
        if row:
            question = f"{row[:40]} is not a row of {spray.product} on {spray.crop}. Which row did the spray follow?"
        elif not fitting:
            question = f"No row of {spray.product} on {spray.crop} names {spray.target}. Did the spray follow another?"
        if len(offered) > MOST_ROWS:
            question += f" These are {MOST_ROWS} of {len(offered)}: a registration number and target give fewer."
        rows = {use.id: label_text(use) for use in offered[:MOST_ROWS]}
        raise WhichRow(question, rows | {NO_ROW: "No row: record it with unknown intervals."})

    def _copy(self, use: LabelUse) -> SavedLabel:
        return SavedLabel(
            row=asdict(use),
            text=label_text(use),
            snapshot=self._version,
            groups=sorted(use.groups),
            most_applications=use.application_limit,
            between=use.between_applications,
            **{name: getattr(use, name) for name in _COPIED},
        )

    def _objections(self, spray: Spray, use: LabelUse | None) -> Iterator[str]:
        from fieldassist.tank import excess

        register, day = self._register, spray.when.date()
        if use:
            yield from filter(None, [register.objection(use, day), spray.rate and excess(use, spray.rate)])
            return
        others = [register.objection(other, day) for other in register.rows(spray.product)]
        if register.is_banned(spray.product):
            yield f"{spray.product} is banned by your organisation."
        elif others and all(others):
            yield others[0]
        if register.exists:
            near = [] if others else register.similar(spray.product)
            yield (
                f"No label row covers this use of {spray.product} on {spray.crop or 'an unnamed crop'}, "
                "so the field's re-entry and harvest become unknown."
            ) + (f" Did you mean {listed(near, 'or')}?" if near else "")
