"""Decoding, indexing, clustering and storing a frame, against transformers in fp32 with incdbscan."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from PIL import Image

from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.settings import Settings
from wearbuddy.sources.recording import open_recording
from wearbuddy_export.checkpoint import fetch
from wearbuddy_tools.benchmarks.result import MissingPeer, Result
from wearbuddy_tools.benchmarks.still import write_still

_FRAMES = 30  # of each clip
Take = Callable[[float, Image.Image], object]


def bench_ingest(settings: Settings, clips: Sequence[Path], folder: Path) -> Iterator[Result]:
    """Both sides get their frames from the same decoder."""
    stills = [write_still(clip, _FRAMES / settings.fps, folder) for clip in clips]
    with closing(LocalRuntime(settings).load()) as runtime:
        new_peer = _peers(settings, runtime, folder)
        yield _compared("ingest", runtime, new_peer, clips)
        yield _compared("ingest_still", runtime, new_peer, stills)


def _compared(name: str, runtime: LocalRuntime, new_peer: Callable[[], Take], clips: Sequence[Path]) -> Result:
    seconds = [0.0, 0.0]
    frames = 0
    with runtime.timer.collect() as timings:
        for clip in clips:
            runtime.recorder.begin(clip.name)
            for side, take in enumerate((runtime.recorder.take, new_peer())):
                start = time.perf_counter()
                count = 0
                for frame in islice(open_recording(clip).frames(runtime.settings.fps), _FRAMES):
                    take(frame.t, frame.load())
                    count += 1
                seconds[side] += time.perf_counter() - start
            frames += count
    spent = {module: round(total / frames, 1) for module, total in timings.items()}
    ours, theirs = (1000 * total / frames for total in seconds)
    details = {"frames": frames, "ms_by_module": {"decode": round(ours - sum(spent.values()), 1), **spent}}
    return Result(name, ours, theirs, "ms a frame", "transformers fp32 with incdbscan", details)


def _peers(settings: Settings, runtime: LocalRuntime, folder: Path) -> Callable[[], Take]:
    """Each peer starts with no clusters, as we do for each clip."""
    try:
        torch, transformers, incdbscan = map(import_module, ("torch", "transformers", "incdbscan"))
    except ImportError as error:
        raise MissingPeer(
            f"ingest needs its peer, and {error.name} is missing. Install the parity and bench extras."
        ) from error
    torch.set_num_threads(settings.threads)
    index = runtime.faculties.bundle.manifest.index
    source = fetch(settings.index_model).folder
    model = transformers.SiglipVisionModel.from_pretrained(source)
    processor = transformers.SiglipImageProcessorPil.from_pretrained(source)
    eps = (2 * index.calibration.eps) ** 0.5

    def take(clusters: Any, t: float, image: Image.Image) -> None:
        with torch.inference_mode():
            vector = torch.nn.functional.normalize(model(**processor(image, return_tensors="pt")).pooler_output).numpy()
        clusters.insert(vector)
        image.save(folder / f"{t}.jpg", quality=90)
        vector.tofile(folder / f"{t}.vector")

    def new_peer() -> Take:
        return partial(take, incdbscan.IncrementalDBSCAN(eps=eps, min_pts=settings.min_points))

    new_peer()(0, Image.new("RGB", (64, 64)))
    runtime.faculties.perceiver.load()
    return new_peer
