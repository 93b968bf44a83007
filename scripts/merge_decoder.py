"""Writes the decoder with its adapter merged in, so that the benchmark's peers get the same weights as the pack."""

import argparse
from pathlib import Path

from transformers import AutoTokenizer

from fieldassist.install.exporting import CPU_DECODER
from fieldassist_export.tuning.text import decoder_source

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--decoder", default=CPU_DECODER, help="as given to `fieldassist setup`")
options = parser.parse_args()
source = decoder_source(options.decoder)
source.merged(source.trained()).save_pretrained(options.folder)
AutoTokenizer.from_pretrained(source.checkpoint.folder).save_pretrained(options.folder)
