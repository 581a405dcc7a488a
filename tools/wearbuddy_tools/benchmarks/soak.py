"""The live service left running on a looped clip, with a question every 20 s."""

import itertools
import statistics
import time
from contextlib import closing
from pathlib import Path

from wearbuddy.perception.senses.reader import Reader
from wearbuddy.perception.senses.spotter import Spotter
from wearbuddy.settings import Settings
from wearbuddy.store.spans import Span
from wearbuddy.store.store import Store
from wearbuddy_tools.benchmarks.result import Result
from wearbuddy_tools.benchmarks.running import running
from wearbuddy_tools.console import progress_bar

QUESTIONS = (
    "What is this in front of me?",
    "Where did I leave the cup?",
    "What colour was it?",
    "Where did I see the plant?",
    "What am I holding?",
    "Have you seen my keys?",
    "What did I do in the last five minutes?",
)
_EVERY_SECONDS = 20


def bench_soak(settings: Settings, clip: Path, home: Path, minutes: float) -> Result:
    memory = []
    answers = []
    with running(home, clip, "--loop", settings=settings) as service, progress_bar("Soaking", 60 * minutes) as progress:
        start = time.monotonic()
        for turn, question in zip(range(1, max(1, int(60 * minutes / _EVERY_SECONDS)) + 1), itertools.cycle(QUESTIONS)):
            # Questions drift against the frames, so that they meet every kind of background work.
            time.sleep(max(0.0, start + turn * _EVERY_SECONDS + turn % 10 / 10 - time.monotonic()))
            answers.append(service.client.ask(question))
            status = service.client.status()
            memory.append(status.memory_mb)
            progress(turn * _EVERY_SECONDS)
        summaries = len(service.client.notes(None, None, "summary"))
    sixth = max(1, len(memory) // 6)
    waits = [answer.timings["waiting"] for answer in answers]
    details = {
        "minutes": minutes,
        "dropped_share": round(status.dropped / (status.frames + status.dropped), 4),
        "answers": len(answers),
        "summaries": summaries,
        "keyframes_read": _share_reached(home, Reader.name),
        "keyframes_boxed": _share_reached(home, Spotter.name),
        "restarts": sum(process.restarts for process in status.processes.values()),
        "pre_emption_ms": {"median": round(statistics.median(waits)), "max": round(max(waits))},
        "pss_mb_by_sixth": [round(statistics.mean(memory[n : n + sixth])) for n in range(0, len(memory), sixth)],
        "peak_pss_mb": max(memory),
        "pss_mb_by_process": {name: process.pss_mb for name, process in status.processes.items()},
    }
    return Result("soak", status.t / status.frames, 1 / settings.fps, "s a frame", "the sampling interval", details)


def _share_reached(home: Path, sense: str) -> float:
    """Of the keyframes, how many a sense reached."""
    with closing(Store(home)) as store:
        keyframes = store.frames.within(Span(), keyframes_only=True)
        reached = [frame for frame in keyframes if frame.t <= store.sensed.until(sense, frame.recording)]
    return round(len(reached) / max(len(keyframes), 1), 3)
