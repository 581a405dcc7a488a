"""The service over a long memory: a clip's real vectors, repeated, with thumbnails in place of its frames."""

import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image

from wearbuddy.capture.frame import to_jpeg
from wearbuddy.memory.entries import Observation, Summary
from wearbuddy.memory.schema import frame_id
from wearbuddy.memory.store import Store
from wearbuddy.runtime.loading import ready_bundle
from wearbuddy.settings import Settings
from wearbuddy_models.arrays import Array
from wearbuddy_tools.benchmarks.intake import views_of
from wearbuddy_tools.benchmarks.result import Result
from wearbuddy_tools.benchmarks.running import running

_SEARCHES = ("a cup", "keys", "a plant", "a chair", "a red bag", "a window", "a door", "a phone", "a table", "shoes")
_DAY = 8 * 3600


def bench_scale(settings: Settings, clip: Path, home: Path, hours: Sequence[float]) -> Iterator[Result]:
    vectors, encoder = views_of(settings, clip), ready_bundle(settings).manifest.index.identity
    stored = 0
    for size in hours:
        with closing(Store(home, durable=False)) as store:
            while (missing := round(3600 * size) - stored) > 0:
                started = time.time() - 3600 * max(hours) - _DAY + stored
                _fill(store, store.begin_recording("simulated", started, encoder), min(missing, _DAY), vectors)
                stored += min(missing, _DAY)
        start = time.monotonic()
        with running(home, "push", settings={"quota_gb": 1e6}) as service:
            start_up = time.monotonic() - start
            for text in _SEARCHES * 2:
                service.client.get("/search", q=text)
            time.sleep(1)
            status = service.client.get("/status")
        ours = status["modules"]["search"]["p50_ms"]
        details = {
            "hours": size,
            "start_up_s": round(start_up, 1),
            "pss_mb": status["memory_mb"],
            "stored_mb": status["stored_mb"],
        }
        yield Result(
            "search", ours, _numpy_scan(home, vectors[0, 0]), "ms", "reading the same vectors with numpy", details
        )


def _fill(store: Store, recording: int, seconds: int, vectors: Array) -> None:
    jpeg = to_jpeg(Image.new("RGB", (32, 24)))
    for t in range(seconds):
        frame = frame_id(recording, t)
        store.add_frame(Observation(frame, t, jpeg, vectors[t % len(vectors)], t % 4 == 0))
        if t % 25 == 24:
            store.add_summary(
                Summary(recording, "window", t - 24, t, f"A view of {_SEARCHES[t // 25 % 10]}.", (frame,))
            )


def _numpy_scan(home: Path, query: Array) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        for path in home.glob("segments/*.frames"):
            (
                np.fromfile(path, np.float16).reshape(-1, len(query)).astype(np.float32) @ query.astype(np.float32)
            ).argmax()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)
