"""How much slower a frame and an answer come when other programs want the same cores."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count, cycle, islice
from pathlib import Path

from wearbuddy.records.answers import Question
from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.settings import Settings
from wearbuddy.sources.recording import open_recording
from wearbuddy_tools.benchmarks.result import Result, of_pairs

_SPINNING = "import os\nparent = os.getppid()\nwhile os.getppid() == parent: sum(range(10**5))"
_QUESTION = "What is this in front of me?"
_FRAMES_A_SECOND = 0.5


def bench_busy(settings: Settings, clip: Path, each: int) -> Result:
    """There is a busy process for each of our threads, so a fair share of the cores would double the time."""
    images = [frame.load() for frame in islice(open_recording(clip).frames(_FRAMES_A_SECOND), 2 * each)]
    upcoming = zip(count(), cycle(images))
    with closing(LocalRuntime(settings).load()) as runtime:
        runtime.recorder.begin(clip.name)

        def look_ms() -> float:
            t, image = next(upcoming)
            start = time.perf_counter()
            runtime.recorder.take(t, image)
            runtime.ask_at(Question(question=_QUESTION, at=t))
            return 1000 * (time.perf_counter() - start)

        look_ms()  # it loads the models
        pairs = []
        for _ in range(each):
            alone = look_ms()
            with _busy_processes(settings.threads):
                pairs.append((look_ms(), alone))
    return of_pairs("busy", pairs, "ms for a frame and a question about it", "the same, with the cores to itself")


@contextmanager
def _busy_processes(number: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(number):
            process = stack.enter_context(subprocess.Popen([sys.executable, "-c", _SPINNING]))
            stack.callback(process.kill)
        yield
