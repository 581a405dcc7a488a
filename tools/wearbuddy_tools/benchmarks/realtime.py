"""Taking in a whole recording, background work included, against the time that it takes to play."""

import resource
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from wearbuddy.records.answers import Question
from wearbuddy.runtime.loading import ready_bundle
from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.runtime.player import Player
from wearbuddy.settings import Settings
from wearbuddy.sources.recording import open_recording
from wearbuddy.store.spans import Span
from wearbuddy_models.arrays import Array, Floats, unit
from wearbuddy_models.encoders import IndexEncoder
from wearbuddy_tools.benchmarks.result import Result


def bench_realtime(settings: Settings, clip: Path) -> Result:
    recording = open_recording(clip)
    with closing(LocalRuntime(settings).load()) as runtime:
        start = time.perf_counter()
        list(Player(runtime).play(recording))
        elapsed = time.perf_counter() - start
        frames = runtime.store.frames.within(Span())
        details = {
            "clip": clip.name,
            "frames": len(frames),
            "tower_share": round(runtime.timer.counts["vision tower"] / len(frames), 3),
            "seconds_by_module": {module: round(spent, 3) for module, spent in runtime.timer.seconds.items()},
            "backends": [
                runtime.faculties.perceiver.backends()["index encoder"],
                runtime.faculties.models.backends["answer"],
            ],
        }
        runtime.ask_at(
            Question(question="Where did I leave my cup?", at=frames[-1].t)
        )  # so that the peak covers answering
        details["peak_memory_mb"] = round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
    return Result("realtime", elapsed, recording.seconds, "s", "the recording's length", details)


def views_of(settings: Settings, clip: Path) -> Array:
    """[frames, views, dimensions], for the clip's first two minutes."""
    with closing(IndexEncoder(ready_bundle(settings), settings.encoders)) as encoder:
        frames = islice(open_recording(clip).frames(settings.fps), 120)
        return np.array([encoder.embed_pixels(encoder.resize(frame.load())) for frame in frames])


def embeddings_of(settings: Settings, clip: Path) -> Floats:
    return unit(views_of(settings, clip)[:, 0])
