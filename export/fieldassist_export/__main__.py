"""Exports models into a pack. `fieldassist setup` runs this in an environment of its own."""

import argparse
import logging
import sys
import warnings
from pathlib import Path
from typing import get_args

from fieldassist.errors import FieldassistError
from fieldassist_export.decoder_graph import Precision
from fieldassist_export.packing import PackBuilder


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fieldassist_export", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the pack's folder")
    parser.add_argument("--encoder", required=True, help="a sentence encoder's name or folder")
    parser.add_argument("--decoder", required=True, help="the decoder for the CPU, by name or folder")
    parser.add_argument("--precision", choices=get_args(Precision), default="int8", help="of the CPU's decoder")
    parser.add_argument("--gpu-decoder", help="a second decoder, in fp16, for NVIDIA GPUs")
    options = parser.parse_args()
    # Tracing warns of much that does not apply; the parity gate is what counts.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        builder = PackBuilder(options.out)
        builder.add_encoder(options.encoder)
        builder.add_classifier()
        builder.add_decoder(options.decoder, "cpu", options.precision)
        if options.gpu_decoder:
            builder.add_decoder(options.gpu_decoder, "cuda", "fp16")
        builder.finish()
    except (FieldassistError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
