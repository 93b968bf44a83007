"""Asks product and tank questions of the starter plus the example register, and counts the wrong amounts.

    python scripts/evaluate_labels.py scripts/cases/labels_test.jsonl

A case is right if its last answer has the status and phrases, and its amount for a tank if it names one. An amount is
wrong if that answer gives any other. The cases are model-written.
"""

import argparse
import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import regex

from fieldassist import Assistant, Conversation
from fieldassist.home import Current, Home
from fieldassist.models.pack import Pack
from kg_snapshot.build import write_snapshot
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

EXAMPLE = Path(__file__).parents[1] / "docs" / "examples" / "register.csv"
AMOUNT = regex.compile(r"(?:Each full tank|One part tank): (.+?) (?:\(|of )")


def with_example(root: Path) -> Home:
    own = Home.locate()
    current, home = own.current(), Home(root, own.models)
    pack, reuse = Pack.installed(own, current), [own.snapshot_file(current.snapshot)]
    snapshot = write_snapshot(
        compile_sources([STARTER, EXAMPLE]), pack, home.snapshot_file("new"), "example", iter, reuse
    )
    snapshot.path.rename(home.snapshot_file(snapshot.manifest.id))
    home.make_current(Current(pack=current.pack, snapshot=snapshot.manifest.id))
    return home


def judged(assistant: Assistant, case: dict[str, Any]) -> str:
    conversation = Conversation()
    answers = [assistant.ask(turn, facts_only=True, conversation=conversation) for turn in case["turns"]]
    last = answers[-1]
    amounts, wanted = AMOUNT.findall(last.answer), [case["per_tank"]] if "per_tank" in case else []
    right = last.status == case["status"] and amounts == wanted and all(text in last.answer for text in case["has"])
    if not right:
        print(f"{' / '.join(case['turns'])}\n    {last.intent}, {last.status}: {last.answer[:300]!r}")
    return "right" if right else "wrong amount" if amounts and amounts != wanted else "missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch, closing(Assistant(with_example(Path(scratch)))) as assistant:
        for path in parser.parse_args().cases:
            results = [judged(assistant, json.loads(line)) for line in path.read_text(encoding="utf-8").splitlines()]
            right, wrong = results.count("right"), results.count("wrong amount")
            print(f"{path.name}: {right} of {len(results)} right; wrong amounts: {wrong}")


if __name__ == "__main__":
    main()
