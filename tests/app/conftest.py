"""A small snapshot of fixed facts, a scripted assistant and voice, and a user at the keyboard."""

import asyncio
import os
import shutil
import threading
from contextlib import asynccontextmanager

import pytest
from PIL import Image
from textual import events

from fieldassist import Answer, Assistant, Candidate, Done, Facts, Sentence, Understood
from fieldassist.answer import PhotoFinding, Point, WeighedPath
from fieldassist.answering.transcript import evidence
from fieldassist.app.desk import Desk
from fieldassist.app.main import FieldApp
from fieldassist.home import Current, Home
from fieldassist.knowledge.cache import fill_cache
from fieldassist.knowledge.records import Fact, LabelUse, Name, Tables
from fieldassist.models.pack import Pack
from kg_snapshot.build import write_snapshot

HOSTILE = "[b]bold[/b] [@click=app.quit]x[/] [/oops] \x1b[31mred\x1b]0;title\x07 :smile: $primary"
PATIENCE_S = 60


def fact(number, crop, problem, relation, text, **fields):
    target = f"crop:{crop}" if relation == "affects" else f"note:{text}"
    return Fact(f"f{number}", f"problem:{problem}", relation, target, text, "Field notes", crop, **fields)


FACTS = [
    fact(0, "potato", "late blight", "affects", "Late blight affects potato."),
    fact(1, "potato", "late blight", "managed by", "Pull up infected plants.", caution="Do not compost them."),
    fact(2, "potato", "late blight", "prevented by", "Plant certified seed tubers of a variety that resists it."),
    fact(3, "potato", "late blight", "treated with", "Spray mancozeb before wet spells.", reviewed=True),
    fact(4, "potato", "late blight", "symptom", "Dark, wet blotches start at the leaf tips."),
    fact(5, "potato", "early blight", "affects", "Early blight affects potato."),
    fact(6, "potato", "early blight", "symptom", "Dry brown spots have rings like a target."),
    fact(7, "tomato", "late blight", "affects", "Late blight affects tomato."),
    fact(8, "tomato", "late blight", "symptom", "Green fruit turns greasy and brown."),
    fact(9, "tomato", "leaf mould", "affects", "Leaf mould affects tomato."),
    fact(10, "tomato", "leaf mould", "symptom", HOSTILE),
]
NAMES = [
    *(Name(name, f"crop:{name}") for name in ("potato", "tomato", "pomegranate")),
    *(Name(name, f"problem:{name}") for name in ("late blight", "early blight", "leaf mould")),
    Name("aloo", "crop:potato"),
    Name("mancozeb", "active:mancozeb"),
    *(Name(name, f"product:{name}") for name in ("Blitex", "Fictol")),
]
LABEL = LabelUse("u1", "Blitex", "potato", "late blight", "Kenya", "Register", actives="mancozeb", rate="2 kg/ha")
_TERMS = {"rate": "1-2 L/ha", "pre_harvest_interval": "14 days", "re_entry_interval": "24 hours"}
_TERMS |= {"registration": "EX-1", "application_interval": "7 days", "conditions": "Only under cover."}
FICTOL = LabelUse("u2", "Fictol", "tomato", "late blight", "Kenya", "Register", **_TERMS)


def install(home, facts=FACTS):
    """Makes a snapshot of these facts current, as a sync would."""
    pack_id = home.current().pack
    built = write_snapshot(
        Tables(facts, NAMES, [LABEL, FICTOL]), Pack(home.pack_folder(pack_id)), home.root / "built.snapshot", "farm"
    )
    home.snapshot_file(built.manifest.id).parent.mkdir(exist_ok=True)
    shutil.copy(built.path, home.snapshot_file(built.manifest.id))
    fill_cache(home.cache, built)
    home.make_current(Current(pack=pack_id, snapshot=built.manifest.id))
    return built


@pytest.fixture(scope="session")
def small_original(ready_home, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("small"), ready_home.models)
    home.make_current(ready_home.current())
    if ready_home.stamps.is_dir():
        shutil.copytree(ready_home.stamps, home.stamps)
    install(home)
    return home


@pytest.fixture
def small(small_original, empty_home, monkeypatch):
    """A home with the real models and the facts above."""
    shutil.copytree(small_original.root, empty_home.root)
    monkeypatch.setenv("FIELDASSIST_MODELS", str(small_original.models))
    return Home.locate()


@pytest.fixture
def revise(small):
    """Installs the facts above and one more."""
    return lambda: install(small, [*FACTS, fact(11, "potato", "late blight", "managed by", "Stop overhead watering.")])


@pytest.fixture
def hostile():
    return HOSTILE


def _events(question, intent, sentences, cited, **fields):
    facts = [evidence(FACTS[index]) for index in cited]
    fields = {"status": "answered", "crop": "potato", "timings_ms": {"total": 2300}} | fields
    answer = Answer(question=question, answer="", intent=intent, facts=facts, sentences=sentences, **fields)
    return [Understood(intent, "potato", answer.candidates), Facts(facts), *sentences, Done(answer)]


def _advice(question):
    sentences = [
        Sentence(kind="title", text="Late blight on potato"),
        Sentence(kind="quoted", text=FACTS[1].full_text, citations=[1], heading="Do now"),
        Sentence(kind="written", text=FACTS[2].text, citations=[2], heading="Prevent"),
        Sentence(kind="notice", text="Not reviewed: no agronomist has checked these facts."),
    ]
    weighed = [(1, 0.92, 0.31, "of the kind asked for"), (2, 0.71, 0.1, "of the kind asked for")]
    weighed += [(4, 0.12, None, "not of the kind asked for")]
    paths = [
        WeighedPath(
            facts=[f"f{n}"],
            text=FACTS[n].full_text,
            similarity=0.4,
            entropy_gain=gain,
            score=s,
            kept=s > 0.5,
            reason=why,
        )
        for n, s, gain, why in weighed
    ]
    return _events(question, "control", sentences, [1, 2], paths=paths)


def _diagnosis(question):
    sentences = [
        Sentence(kind="title", text="I am not sure what this is on potato. The likeliest are:"),
        Sentence(kind="option", text=f"1. Late blight (55%): {FACTS[4].text}", citations=[1]),
        Sentence(kind="option", text=f"2. Early blight (30%): {FACTS[6].text}", citations=[2]),
        Sentence(kind="question", text=f'Do you see this? "{FACTS[6].text}" (yes, no or not sure)', citations=[2]),
    ]
    ranked = [
        Candidate(name=name, aliases=[], crop="potato", score=score, matched=[FACTS[sign].text])
        for name, score, sign in (("late blight", 0.55, 4), ("early blight", 0.3, 6))
    ]
    options = ["late blight", "early blight", "yes", "no", "not sure"]
    return _events(question, "diagnose", sentences, [4, 6], status="clarify", candidates=ranked, options=options)


def _unknown(question):
    sentences = [Sentence(kind="notice", text="I do not cover quinoa.")]
    return _events(question, "control", sentences, [], status="unknown", crop="quinoa")


def _range(question):
    sentences = [Sentence(kind="question", text="Which rate will you use?")]
    return _events(question, "tank", sentences, [], status="clarify", options=["1 L/ha", "2 L/ha"])


def _seen(question, photos):
    """Each photo's top left quarter decided, or two things in it were counted."""
    points = [Point(x=0.25, y=0.25, label="ripe"), Point(x=0.75, y=0.75, label="unripe")]
    marks = {"points": points} if "many" in question else {"regions": [(0, 0, 0.5, 0.5)]}
    *events, done = _diagnosis(question)
    done.answer.photos = [PhotoFinding(path=str(path), **marks) for path in photos]
    return [*events, done]


def _echo(question):
    """The text in every place where a snapshot's words are shown."""
    sentences = [Sentence(kind=kind, text=HOSTILE, citations=[1], heading=HOSTILE) for kind in ("title", "question")]
    ranked = [Candidate(name=HOSTILE, aliases=[], crop=None, score=score, matched=[HOSTILE]) for score in (0.6, 0.2)]
    path = WeighedPath(facts=["f10"], text=HOSTILE, similarity=0, entropy_gain=0, score=1, kept=True, reason=HOSTILE)
    return _events(question, "diagnose", sentences, [10], candidates=ranked, options=[HOSTILE], paths=[path])


class Scripted(Assistant):
    """Real knowledge, but fixed answers, so that no screen depends on a model's scores."""

    def __init__(self, home):
        super().__init__(home)
        self.asked = []
        self.pause_before = None  # the number of an event
        self.go_on, self.closed = threading.Event(), threading.Event()

    def stream(self, question, *, crop=None, photos=(), facts_only=False, conversation=None):
        self.asked.append((question, crop, conversation.awaiting_reply))
        if "fault" in question:
            raise ZeroDivisionError("a bug")
        scripts = {"spots": _diagnosis, "[": _echo, "quinoa": _unknown, "knapsack": _range, "": _advice}
        script = next(script for word, script in scripts.items() if word in question)
        try:
            for number, event in enumerate(_seen(question, photos) if photos else script(question)):
                if number == self.pause_before:
                    assert self.go_on.wait(PATIENCE_S)
                if isinstance(event, Done):
                    conversation.awaiting_reply = bool(event.answer.options)
                    event.answer.snapshot = self.parts.knowledge.manifest.version
                yield event
        finally:
            self.closed.set()


class ScriptedVoice:
    """Gives `before`, repeats its level until it is stopped or there is `silence`, then gives or raises `after`."""

    def __init__(self):
        self.reason, self.before, self.after, self.silence = "", [], None, False
        self.crops, self.spoken, self.hushed = [], [], threading.Event()
        self.transcribed = threading.Event()
        self.transcribed.set()

    def status(self):
        return self.reason

    def listen(self, crop, stop):
        self.crops.append(crop)
        yield from self.before
        while not (self.silence or stop.wait(0.1)):
            yield from self.before[:1]
        assert self.transcribed.wait(PATIENCE_S)
        if isinstance(self.after, Exception):
            raise self.after
        yield self.after

    def speak(self, text, stop):
        self.spoken.append(text)
        assert stop.wait(PATIENCE_S)
        self.hushed.set()


class _Cold(Desk):
    def warm(self, stop, *, facts_only):
        """No scripted test needs the language model."""
        return "CPUExecutionProvider"


class User:
    def __init__(self, pilot, desk):
        self.pilot, self.app, self.desk = pilot, pilot.app, desk
        self.console = self.app.screen

    @property
    def strips(self):
        return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.strips) + "\n"

    @property
    def answer(self):
        return self.console.thread.latest.answer

    async def until(self, condition):
        for _ in range(PATIENCE_S * 50):
            if condition():
                return
            await asyncio.sleep(0.02)
        pytest.fail(f"It did not happen. The screen:\n{self.screen}")

    async def sees(self, text):
        await self.until(lambda: text in self.screen)

    async def settled(self):
        """The screen, once it has stopped changing."""
        last = None
        while last != (now := self.screen):
            last = now
            await self.pilot.pause(0.05)
        return now

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        """In one burst, as a terminal would send it; the pilot's own keys are slow."""
        for character in text:
            self.app.post_message(events.Key("space" if character == " " else character, character))
        await self.pilot.pause()

    async def fill(self, *values):
        """A form's boxes in turn, from the one that has the focus. None passes one over."""
        for at, value in enumerate(values):
            if at:
                self.app.post_message(events.Key("tab", "\t"))
            await self.type(value or "")

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause()

    async def send(self, *keys):
        before = self.console.thread.latest
        await self.press(*keys)
        await self.until(lambda: self.console.thread.latest is not before)

    async def finished(self):
        await self.until(lambda: not self.console.thread.latest.running)
        await self.settled()
        return self.answer

    async def ask(self, question):
        await self.type(question)
        await self.send("enter")
        return await self.finished()

    async def click(self, text):
        row, line = next((row, line) for row, line in enumerate(self.screen.splitlines()) if text in line)
        await self.pilot.click(offset=(line.index(text) + 1, row))


@asynccontextmanager
async def _opened(desk, size=(80, 24), ready=True):
    app = FieldApp(desk)
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(pilot, desk)
        if ready:
            await user.until(lambda: user.console.status.device != "loading" and user.console.status.microphone)
            await user.until(lambda: not app.workers)
            await user.settled()
        yield user
    app.history.save()


@pytest.fixture
def script(small):
    assistant = Scripted(small)
    yield assistant
    assistant.go_on.set()


@pytest.fixture
def leaves(tmp_path):
    """Three photos, in a folder with a space in its name. The first is the newest."""
    (folder := tmp_path / "my photos").mkdir()
    paths = [folder / name for name in ("leaf 1.jpg", "José's [b]leaf.PNG", "old.webp")]
    for age, (path, colour) in enumerate(zip(paths, ["#00c800", "#c80000", "#0000c8"], strict=True)):
        Image.new("RGB", (400, 300), colour).save(path)
        os.utime(path, (2e9 - age, 2e9 - age))
    return paths


@pytest.fixture
def voice():
    return ScriptedVoice()


@pytest.fixture
def scripted(small, script, voice):
    """Opens the app on scripted answers."""
    return lambda **options: _opened(_Cold(small, script, voice), **options)


@pytest.fixture
def opened():
    """Opens the app on any desk."""
    return _opened
