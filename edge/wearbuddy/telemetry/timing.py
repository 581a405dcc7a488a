"""Time by module. A span's time excludes the spans inside it, so that the modules add up to the whole."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager


class Timer:
    """For one thread."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._inner: list[float] = []

    @contextmanager
    def span(self, module: str) -> Iterator[None]:
        self._inner.append(0.0)
        start = time.perf_counter()
        try:
            yield
        finally:
            elapsed = time.perf_counter() - start
            self.counts[module] += 1
            self.seconds[module] += elapsed - self._inner.pop()
            if self._inner:
                self._inner[-1] += elapsed

    @contextmanager
    def collect(self) -> Iterator[dict[str, float]]:
        """Yields a dict that, after the block, holds the milliseconds that each module spent in it."""
        before, spent = dict(self.seconds), dict[str, float]()
        yield spent
        for module, seconds in self.seconds.items():
            if seconds != before.get(module):
                spent[module] = round(1000 * (seconds - before.get(module, 0.0)), 2)
