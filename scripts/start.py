"""Installs fieldassist into .venv, sets it up and asks a first question. Arguments go to `fieldassist setup`."""

import shutil
import sys
from pathlib import Path

from environment import ROOT, install, run

QUESTION = "How do I control late blight in potato?"

folder = ROOT / ".venv"
# The two runtimes overwrite each other, so an environment keeps the one that it has.
present = {path.name.split("-")[0] for path in folder.rglob("onnxruntime*.dist-info")}
on_gpu = "onnxruntime_gpu" in present if present else bool(shutil.which("nvidia-smi"))
programs = install(folder, f".[{'gpu' if on_gpu else 'cpu'}]")
run(
    programs / "fieldassist",
    "setup",
    *(str(Path(word).resolve()) if Path(word).exists() else word for word in sys.argv[1:]),
)
print(f"\n{QUESTION}\n", flush=True)
run(programs / "fieldassist", "ask", QUESTION)
print(f'\nAsk your own: {programs.relative_to(ROOT) / "fieldassist"} ask "…"'.replace("…", "..."))
