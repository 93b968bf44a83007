"""Times the stages of an answer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager


class Stopwatch:
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._stages: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._stages[name] = self._stages.get(name, 0) + time.perf_counter() - start

    def milliseconds(self) -> dict[str, float]:
        stages = self._stages | {"total": time.perf_counter() - self._start}
        return {name: round(1000 * seconds, 1) for name, seconds in stages.items()}
