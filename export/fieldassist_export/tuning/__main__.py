"""Tunes the text decoder on a snapshot's own facts.

python -m fieldassist_export.tuning triples farm.snapshot --out triples
python -m fieldassist_export.tuning train triples/train.jsonl --out farm-adapter
fieldassist setup --decoder farm-adapter
"""

import argparse
import itertools
import json
import random
import sys
import warnings
from pathlib import Path

from fieldassist.errors import FieldassistError
from fieldassist.files import write_atomically
from fieldassist.home import Home
from fieldassist.install.exporting import CPU_DECODER
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist_export.checkpoints import fetch
from fieldassist_export.tuning import text, triples
from fieldassist_export.tuning.chats import write_dialogues
from fieldassist_export.tuning.options import add_training_options, run, settings_of

NARROW_SHARE = 0.3


def make_triples(options: argparse.Namespace) -> None:
    training, questions = options.out / "train.jsonl", options.out / "held_out.jsonl"
    if training.exists() or questions.exists():
        raise FieldassistError(f"{options.out} already holds triples. Choose a new folder.")
    if min(options.count, options.questions) < 1:
        raise FieldassistError("--count and --questions must be 1 or more.")
    home, rng = Home.locate(), random.Random(options.seed)
    snapshot = Snapshot(options.snapshot or home.snapshot_file(home.current().snapshot))
    facts = sorted(snapshot.rows("facts", Fact), key=lambda fact: fact.id)
    crops = triples.held_out_crops(facts, options.hold_out, rng)
    seen, unseen = triples.split(facts, crops)
    chat = text.chat_of(fetch(options.decoder))
    taught = list(itertools.islice(triples.triples(seen, chat, rng, NARROW_SHARE), options.count))
    if not taught:
        raise FieldassistError("No facts are left that the decoder would word: single sentences in Latin script.")
    asked = list(itertools.islice(triples.triples(unseen, chat, random.Random(options.seed)), options.questions))
    write_dialogues(training, (triple.dialogue(chat) for triple in taught))
    print(f"{training}: {len(taught)} dialogues from {snapshot.manifest.version}.", file=sys.stderr)
    if asked:
        write_atomically(questions, "".join(f"{json.dumps(triple.case())}\n" for triple in asked).encode())
        print(f"{questions}: {len(asked)} questions on {', '.join(crops)}.", file=sys.stderr)
    else:
        print("No crop could be held out, so there are no questions to test with.", file=sys.stderr)


def train(options: argparse.Namespace) -> None:
    record = text.train(options.data, options.decoder, options.out, settings_of(options), options.rank, options.top)
    print(
        f"The loss went from {record.losses[0]:.3f} to {record.losses[-1]:.3f} in {record.seconds:.0f} s "
        f"({record.hardware}). Export it with: fieldassist setup --decoder {options.out}",
        file=sys.stderr,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m fieldassist_export.tuning", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    making = commands.add_parser("triples", help="write dialogues to train on, and questions on held-out crops")
    making.add_argument("snapshot", type=Path, nargs="?", help="default: the installed one")
    making.add_argument("--hold-out", action="append", default=[], metavar="CROP", help="default: a fifth of them")
    making.add_argument("--count", type=int, default=400, help="dialogues, at most; default: 400")
    making.add_argument("--questions", type=int, default=150, help="held-out questions, at most; default: 150")
    making.add_argument("--seed", type=int, default=0)
    training = commands.add_parser("train", help="train an adapter; after an interruption, run it again")
    training.add_argument("data", type=Path, help="chat JSON Lines")
    training.add_argument("--rank", type=int, default=text.RANK, help=f"default: {text.RANK}")
    training.add_argument("--top", type=float, default=0.5, help="the share of layers to adapt; default: 0.5")
    add_training_options(training, text.SETTINGS)
    for command, action in ((making, make_triples), (training, train)):
        command.add_argument("--decoder", default=CPU_DECODER, help=f"a checkpoint; default: {CPU_DECODER}")
        command.add_argument("--out", type=Path, required=True, metavar="FOLDER")
        command.set_defaults(action=action)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The PEFT config's `base_model_name_or_path`")
    run(lambda: options.action(options))


if __name__ == "__main__":
    main()
