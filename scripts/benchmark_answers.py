"""Times fieldassist and its peers in turn, on the same questions. docs/speed.md says how to prepare the peers."""

import argparse
from pathlib import Path

import benchmark_commands
import benchmark_engines
import benchmark_warm
from figures import CASES, read_cases
from peers import LlamaCpp

from fieldassist import Assistant

QUESTIONS = {"warm": 40, "plain": 10, "engines": 24, "cold": 10, "resources": 1000, "commands": 0}
_NEED_LLAMA = {"warm", "engines", "cold"}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of {', '.join(QUESTIONS)}; all by default")
    parser.add_argument("--checkpoint", type=Path, help="the pack's decoder, from merge_decoder.py")
    parser.add_argument("--llama-cpp", type=Path, help="the folder of llama-server and llama-completion")
    parser.add_argument("--gguf", type=Path, help="the pack's decoder at Q8_0")
    parser.add_argument("--genai-python", type=Path, help="the Python of an environment with onnxruntime-genai")
    parser.add_argument("--genai-model", type=Path, help="the pack's decoder, from onnxruntime-genai's builder")
    parser.add_argument("--photo", type=Path, help="for resources and commands: a photo of a tomato leaf")
    parser.add_argument("--audio", type=Path, help="for resources and commands: a spoken question")
    parser.add_argument("--questions", type=int, help="how many; each job has its own default")
    parser.add_argument("--dev", action="store_true", help="use the development questions, which are for tuning")
    options = parser.parse_args()
    options.jobs = options.jobs or list(QUESTIONS)
    if unknown := set(options.jobs) - set(QUESTIONS):
        parser.error(f"no such job: {', '.join(sorted(unknown))}")
    if _NEED_LLAMA.intersection(options.jobs) and not (options.llama_cpp and options.gguf):
        parser.error(f"{', '.join(sorted(_NEED_LLAMA))} need --llama-cpp and --gguf")
    if "plain" in options.jobs and not options.checkpoint:
        parser.error("plain needs --checkpoint")
    if bool(options.genai_python) != bool(options.genai_model):
        parser.error("give both --genai-python and --genai-model, or neither")
    if options.questions is not None and options.questions < 1:
        parser.error("--questions must be at least 1")
    return options


def main() -> None:
    options = arguments()
    cases = read_cases(CASES / ("facts_dev.jsonl" if options.dev else "facts_test.jsonl"))
    warm_up = "How do I control late blight in potato?"
    assistant, llama = Assistant(), LlamaCpp(options.llama_cpp, options.gguf)
    for job in options.jobs:
        print(f"\n{job}:")
        count = options.questions or QUESTIONS[job]
        # The cases are sorted by crop, so take them evenly.
        chosen = [cases[index] for index in sorted({step * len(cases) // count for step in range(count)})]
        questions = [case["question"] for case in chosen]
        if job == "warm":
            benchmark_warm.beside_llama(assistant, llama, warm_up, chosen)
        elif job == "plain":
            benchmark_warm.beside_transformers(assistant, options.checkpoint, warm_up, questions)
        elif job == "engines":
            benchmark_engines.compare(assistant, llama, options.genai_python, options.genai_model, warm_up, questions)
        elif job == "cold":
            benchmark_commands.cold(assistant, llama, chosen)
        elif job == "resources":
            benchmark_commands.resources(count, options.photo, options.audio)
        else:
            benchmark_commands.others(assistant.home, options.photo, options.audio)


if __name__ == "__main__":
    main()
