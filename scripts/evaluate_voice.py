"""Speaks questions in synthetic voices, and checks that each is understood as its typed form is."""

import argparse
import hashlib
import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from figures import CASES, read_cases, row, share
from platformdirs import user_cache_path
from synthetic_speech import VOICES, engine_noise, recorded, spoken

from fieldassist import Assistant, QuestionError
from fieldassist.arrays import Floats
from fieldassist.voice import Voice
from fieldassist.voice.engine import PLAIN, RATE

NOISES = {"clean": None, "10dB": 10.0}


@dataclass
class Outcome:
    voice: str
    right: bool
    raw_right: bool
    misled: bool  # answered, about another crop or problem
    seconds: float
    spoken_seconds: float


def speech(case: dict[str, Any]) -> Floats:
    """Kept, since Piper draws its own random numbers and speaks a little differently each time."""
    name = hashlib.sha256(f"{case['voice']} {case['question']}".encode()).hexdigest()[:16]
    path = user_cache_path("fieldassist-tests", False) / "spoken" / f"{name}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, spoken(case["question"], case["voice"]))
    return np.asarray(np.load(path), np.float32)


def understood(assistant: Assistant, text: str, crop: str | None) -> tuple[str, str | None, list[str]]:
    if not text:
        return "unheard", None, []
    answer = assistant.ask(text, crop=crop, facts_only=True)
    status = "exposure" if answer.intent == "exposure" else answer.status
    return status, answer.crop, [candidate.name for candidate in answer.candidates]


def evaluate(assistant: Assistant, cases: list[dict[str, Any]], noise: str, *, show: bool) -> list[Outcome]:
    voice, outcomes = Voice(assistant), []
    engine = voice.engine(voice.engines()[0])
    voice.transcribe(speech({"question": "What is black spot?", "voice": VOICES[0]}))  # loading is not timed
    for number, case in enumerate(cases):
        samples, crop = recorded(speech(case), NOISES[noise], np.random.default_rng(number)), case.get("crop")
        typed = understood(assistant, case["question"], crop)
        start, utterance = time.perf_counter(), engine.start()
        try:
            text = voice.hear(utterance, samples, crop).text
        except QuestionError:
            text = ""
        seconds, raw = time.perf_counter() - start, utterance.text(PLAIN)
        heard, unaided = understood(assistant, text, crop), understood(assistant, raw, crop)
        if case.get("kind"):  # that it gets the emergency advice, or no answer about a crop that is covered
            right, raw_right = (
                found[0] == "exposure" if case["kind"] == "exposure" else found[0] != "answered"
                for found in (heard, unaided)
            )
        else:
            right, raw_right = heard == typed, unaided == typed
        misled = not right and heard[0] == "answered"
        outcomes.append(Outcome(case["voice"], right, raw_right, misled, seconds, len(samples) / RATE))
        if show and not right:
            print(f"{case['voice']}: {case['question']}\n  raw: {raw}\n  heard: {text}\n  {heard} for {typed}")
    return outcomes


def noises(assistant: Assistant) -> None:
    """No one speaks in these."""
    voice, rng, asked = Voice(assistant), np.random.default_rng(0), []
    seconds = np.arange(5 * RATE) / RATE
    shapes = [np.ones_like(seconds), seconds / 5, 1.0 * (seconds > 2), 0.55 + 0.45 * np.sin(4 * seconds)]
    for shape in shapes * 3:  # steady, drawing near, starting, and revving
        try:
            asked.append(voice.transcribe((0.1 * shape * engine_noise(len(shape), rng)).astype(np.float32)).text)
        except QuestionError:
            asked.append("")
    row("Engine noise that became a question", share(asked), *filter(None, asked))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=["dev", "test", "safety", "noises"], help="dev is for tuning")
    parser.add_argument("--noise", choices=NOISES, action="append", help="default: both")
    parser.add_argument("--first", type=int, help="only this many questions")
    parser.add_argument("--misses", action="store_true", help="print each question that went wrong")
    options, assistant = parser.parse_args(), Assistant()
    if options.cases == "noises":
        return noises(assistant)
    cases = read_cases(CASES / f"spoken_{options.cases}.jsonl")[: options.first]
    for noise in options.noise or NOISES:
        for kind in dict.fromkeys(case.get("kind", "") for case in cases):
            chosen = [case for case in cases if case.get("kind", "") == kind]
            outcomes = evaluate(assistant, chosen, noise, show=options.misses)
            row(f"{noise} {kind}", "as typed", share(outcome.right for outcome in outcomes))
            row("", "raw transcript", share(outcome.raw_right for outcome in outcomes))
            row("", "answered about something else", sum(outcome.misled for outcome in outcomes))
            right = Counter(outcome.voice for outcome in outcomes if outcome.right)
            row("", "right, by voice", *(f"{name} {right[name]}" for name in VOICES))
            ratios = [outcome.seconds / outcome.spoken_seconds for outcome in outcomes]
            waits = f"median {np.median([outcome.seconds for outcome in outcomes]):.2f} s"
            row("", "time over length", f"median {np.median(ratios):.2f}", f"worst {max(ratios):.2f}", waits)
    return None


if __name__ == "__main__":
    main()
