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
from fieldassist_export.photos.export import add_photo_towers
from fieldassist_export.vlm.export import add_vlm


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m fieldassist_export", description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the pack's folder")
    parser.add_argument("--encoder", help="a sentence encoder's name or folder")
    parser.add_argument("--decoder", help="the decoder for the CPU, by name or folder")
    parser.add_argument("--precision", choices=get_args(Precision), default="int8", help="of the CPU's decoder")
    parser.add_argument("--gpu-decoder", help="a second decoder, in fp16, for NVIDIA GPUs")
    parser.add_argument("--whisper", help="a Whisper checkpoint; given alone, it makes a pack of that one part")
    parser.add_argument("--vlm", help="a vision-language checkpoint, or a tuned adapter's folder; likewise")
    options = parser.parse_args()
    if bool(options.encoder) != bool(options.decoder) or not (options.decoder or options.whisper or options.vlm):
        parser.error("give --encoder with --decoder, or --whisper, or --vlm, or several of these")
    if options.gpu_decoder and not options.decoder:
        parser.error("--gpu-decoder needs --encoder and --decoder")
    # Tracing warns of much that does not apply; the parity gate is what counts.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    try:
        builder = PackBuilder(options.out)
        if options.decoder:
            builder.add_encoder(options.encoder)
            builder.add_classifier()
            add_photo_towers(builder, gpu=bool(options.gpu_decoder))
            builder.add_decoder(options.decoder, "cpu", options.precision)
        if options.gpu_decoder:
            builder.add_decoder(options.gpu_decoder, "cuda", "fp16")
        if options.whisper:
            builder.add_whisper(options.whisper)
        if options.vlm:
            add_vlm(builder, options.vlm)
        builder.finish()
    except (FieldassistError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
