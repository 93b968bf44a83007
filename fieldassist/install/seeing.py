"""Brings in the optional vision-language model, by export."""

from pathlib import Path

from fieldassist.home import Home
from fieldassist.install.exporting import export_pack
from fieldassist.install.packs import Part, packs_in, whole_part
from fieldassist.models.pack import Pack
from fieldassist.models.vlm import PART

VLM = "HuggingFaceTB/SmolVLM-256M-Instruct"


def staging_folder(home: Home) -> Path:
    return home.models / ".vlm"


def vlm_part(home: Home, source: str) -> Part:
    """One that some pack here holds under this name is not exported again. A folder may have changed, so it is."""
    for folder in [] if Path(source).is_dir() else packs_in(home.models):
        if (part := whole_part(folder, PART)) and part.variant.source == source:
            return part
    export_pack([f"--vlm={source}"], home.cache / "export", staging_folder(home))
    return Part.of(Pack(staging_folder(home)), PART)
