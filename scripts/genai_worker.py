"""Serves onnxruntime-genai to the benchmark, a JSON line each way. It runs in that package's own environment."""

import importlib
import json
import operator
import os
import sys
import time
from itertools import takewhile

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
genai = importlib.import_module("onnxruntime_genai")
genai.disable_telemetry_events()

model = genai.Model(sys.argv[1])
parameters = genai.GeneratorParams(model)
parameters.set_search_options(do_sample=False, max_length=1024)
if lookup := json.loads(sys.argv[2]):
    parameters.set_speculative_options(**lookup)
generator = genai.Generator(model, parameters)
for line in sys.stdin:
    prompt, count = json.loads(line)
    start = time.perf_counter()
    cached = generator.get_sequence(0).tolist() if generator.token_count() else []
    shared = sum(takewhile(bool, map(operator.eq, cached, prompt[:-1])))
    if cached:
        generator.rewind_to(shared)
    generator.append_tokens(prompt[shared:])
    generator.generate_next_token()
    first = time.perf_counter() - start
    while generator.token_count() < len(prompt) + count and not generator.is_done():
        generator.generate_next_token()
    seconds = time.perf_counter() - start
    print(json.dumps([generator.get_sequence(0).tolist()[len(prompt) :], first, seconds]), flush=True)
