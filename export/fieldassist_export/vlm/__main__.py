"""Tunes the vision-language model on a farm's own photos. After an interruption, run it again.

fieldassist snapshot pairs photos --crop bean --out pairs
python -m fieldassist_export.vlm pairs/train.jsonl --out farm-eyes
fieldassist setup --vlm farm-eyes
"""

import argparse
import sys
import warnings
from pathlib import Path

from fieldassist.install.seeing import VLM
from fieldassist_export.tuning.options import add_training_options, run, settings_of
from fieldassist_export.vlm.training import SETTINGS, Shape, train

_MEANINGS = {
    "vision_rank": "of the encoder's adapters",
    "rank": "of the projector's and the decoder's",
    "vision_layers": "how many of the encoder's top layers to adapt",
}


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m fieldassist_export.vlm", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, help="chat JSON Lines with images")
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--model", default=VLM, help=f"a checkpoint; default: {VLM}")
    for name, value in Shape()._asdict().items():
        option = f"--{name.replace('_', '-')}"
        parser.add_argument(option, type=int, default=value, help=f"{_MEANINGS[name]}; default: {value}")
    add_training_options(parser, SETTINGS)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "The PEFT config's `base_model_name_or_path`")
    shape = Shape(**{name: getattr(options, name) for name in Shape._fields})
    record = train(options.data, options.model, options.out, settings_of(options), shape)
    print(
        f"The loss went from {record.losses[0]:.3f} to {record.losses[-1]:.3f} in {record.seconds:.0f} s "
        f"({record.hardware}). Export it with: fieldassist setup --vlm {options.out}",
        file=sys.stderr,
    )


if __name__ == "__main__":
    run(main)
