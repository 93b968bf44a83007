"""Answers from label rows alone: whether a product is listed, and how much goes in a tank."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fieldassist.answering.outline import Enquiry, Line, Outline, candidate, notice
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import LabelUse
from fieldassist.knowledge.schema import name_of
from fieldassist.measures.periods import read_period
from fieldassist.safety.labels import NOT_STATED, label_text
from fieldassist.safety.register import Register
from fieldassist.safety.verdicts import some, unknown_name, verdict
from fieldassist.tank import Order, TankError, Unclear, calculate
from fieldassist.understanding import label_points
from fieldassist.understanding.products import asks_about_mixing
from fieldassist.understanding.request import Request, Topic

MOST_LABEL_ROWS = 10
MOST_OFFERED = 5  # in full, after a control answer's other steps
MOST_OTHER_PRODUCTS = 30
MOST_OPTIONS = 8
NO_MIXING = "I cannot tell whether products may be mixed. Mix them only if their labels say so."
NO_STRONGER = "Do not use more than the label's rate. I give no amounts for a stronger mix."
_NARROWER = 'The register\'s crop or target may be narrower than yours: check "listed as" and the conditions.'


class LabelDesk:
    def __init__(self, knowledge: Knowledge, register: Register) -> None:
        self._knowledge = knowledge
        self._register = register

    def offers(self, crop: str, problem: str) -> list[Line]:
        uses = self._register.uses(crop, problem)
        return [*_rows(uses, most=MOST_OFFERED), *self._notices(uses)]

    def products(self, request: Request, crop: str, problem: str) -> Outline:
        """The crop may be blank: what is withdrawn or unknown is so on any."""
        settled = [Topic(crop, problem or request.topics[0].problem * (not crop))]
        found = [candidate(self._knowledge, problem, crop, 1)] if problem else []
        verdicts = {product: verdict(self._register, product, crop, problem) for product in request.products}
        for product, one in verdicts.items():
            if one.finding == "absent" and (similar := self._register.similar(product)):
                others = tuple(other for other in request.products if other != product)
                options = {name: replace(request.about(*settled), products=(name, *others)) for name in similar}
                asked = Line("question", unknown_name(product, similar))
                return Outline("clarify", [asked], found, options, settled=settled)
        mixing = asks_about_mixing(request.question)
        lines: list[Line | Enquiry] = [notice(NO_MIXING)] * (mixing or len(verdicts) > 1)
        uses = [use for one in verdicts.values() for use in one.uses]
        lines += _limits(request.question, uses if crop and len(verdicts) == 1 else [])
        for one in verdicts.values():
            lines += [notice(" ".join(one.sentences)), *_rows(one.uses if crop else [])]
        rivals = []
        if crop and len(verdicts) == 1 and not mixing and label_points.asks_for_others(request.question):
            rivals = self._rivals(request.products[0], crop, problem)
            lines += _rows(rivals, most=MOST_OFFERED, heading="Other products for that use")
        lines += self._notices([*uses, *rivals] if crop else [], always=True)
        crops = sorted({use.crop for use in uses} - {""})
        if crops and not (crop or mixing):
            options = {name: request.about(*settled).on_crop(name) for name in crops[:MOST_OPTIONS]}
            lines.append(Line("question", f"Which crop is this on? I have rows for {some(crops)}."))
            return Outline("clarify", lines, found, options, settled=settled)
        answered = not mixing and any(one.finding in ("listed", "barred") for one in verdicts.values())
        return Outline("answered" if answered or rivals else "unknown", lines, found, settled=settled)

    def tank(self, request: Request, crop: str, problem: str) -> Outline:
        order = replace(request.order or Order(), crop=crop, target=name_of(problem) or problem)
        order = replace(order, product=request.products[0] if request.products else "")
        topic = Topic(crop, problem)
        try:
            mix = calculate(order, self._register)
        except Unclear as doubt:
            options = {label: _asking(request, other, topic) for label, other in doubt.options.items()}
            rows = _rows(doubt.uses, numbered=doubt.field == "row")
            lines: list[Line | Enquiry] = [*rows, Line("question", str(doubt))]
            settled = [replace(topic, asked=doubt.field)]
            if doubt.field == "rate" and order.product and not (order.rate or doubt.uses):
                lines = [notice(" ".join(verdict(self._register, order.product, crop).sentences))]
                lines += [notice("Tell me the label's rate, and I will work out the tank.")] * (
                    not self._register.exists
                )
                return Outline("unknown", lines, settled=settled)
            return Outline("clarify", lines, options=options, settled=settled)
        except TankError as refused:
            return Outline("unknown", [notice(str(refused)), *_rows(refused.uses)], settled=[topic])
        sections = mix.sections()
        lines = [*_limits(request.question, mix.uses)]
        lines += [Line("label", text, mix.uses, "Mix") for text in sections["Mix"]]
        lines += [Line("label", text, (), "Working") for text in sections["Working"]]
        lines += [*_rows(mix.uses, most=len(mix.uses)), *map(notice, mix.notes)]
        lines += [notice(NO_MIXING)] * asks_about_mixing(request.question)
        return Outline("answered", lines, settled=[topic])

    def _rivals(self, product: str, crop: str, problem: str) -> list[LabelUse]:
        """With no problem named, those against a target of the product's own rows."""
        own = self._register.rows(product, crop)
        targets = {target for use in own for target in use.targets}
        uses = self._register.uses(crop, problem)
        return [use for use in uses if use not in own and (problem or not targets.isdisjoint(use.targets))]

    def _notices(self, uses: Sequence[LabelUse], *, always: bool = False) -> list[Line]:
        notes = [_NARROWER] * any(use.listed_as for use in uses)
        return list(map(notice, notes + (self._register.notices(uses) if uses or always else [])))


def _limits(question: str, uses: Sequence[LabelUse]) -> Iterator[Line]:
    """They come first, since "it is listed" would read as a yes to spraying just before harvest."""
    if not uses:
        return
    if label_points.asks_for_stronger(question):
        yield notice(NO_STRONGER)
    if label_points.asks_about_harvest(question):
        yield _wait("Pre-harvest interval", [use.pre_harvest_interval for use in uses], "harvest", uses)
    if label_points.asks_about_re_entry(question):
        yield _wait("Re-entry interval", [use.re_entry_interval for use in uses], "go back in", uses)


def _wait(name: str, stated: Sequence[str], action: str, uses: Sequence[LabelUse]) -> Line:
    if len(set(stated)) > 1:
        return notice(f"The {name.lower()} differs between these rows. Do not {action} sooner than your row allows.")
    if not stated[0]:
        return notice(f"The {name.lower()} is {NOT_STATED} here, which does not mean none: read the label.")
    text = f"{name}: {stated[0].rstrip('.')}." + f" Do not {action} sooner after spraying." * bool(
        read_period(stated[0])
    )
    return Line("label", text, uses[:MOST_LABEL_ROWS])


def _asking(request: Request, order: Order, earlier: Topic) -> Request:
    problem = earlier.problem if order.target == earlier.problem_name else order.target
    return replace(
        request.about(Topic(order.crop, problem)), order=order, products=(order.product,) * bool(order.product)
    )


def _rows(
    uses: Sequence[LabelUse], *, numbered: bool = False, most: int = MOST_LABEL_ROWS, heading: str = "Label rows"
) -> list[Line]:
    shown = uses if numbered else uses[:most]
    lines = [
        Line("label", f"Row {number}: " * numbered + label_text(use), [use], heading)
        for number, use in enumerate(shown, start=1)
    ]
    if more := uses[len(shown) :]:
        names = some((use.product for use in more), MOST_OTHER_PRODUCTS)
        lines.append(notice(f"{len(more)} more label rows fit, for {names}. Name a product and a problem to see them."))
    return lines
