"""`doctor --self-test`: every back end that is present, built, checked against the references and timed."""

import statistics
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import partial
from typing import Any, get_args

from PIL import Image

from wearbuddy import Settings
from wearbuddy.runtime.loading import build_engines, load_bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.manifest import GraphName
from wearbuddy_models.references import samples, validate
from wearbuddy_tools.diagnosis.checks import Check
from wearbuddy_tools.diagnosis.probes import probe

_TIMEOUT = 3600.0  # an Orin Nano builds engines slowly


def self_test(probes: Mapping[str, dict[str, Any]], logs: dict[str, str]) -> Iterator[Check]:
    """`logs` gathers what the back ends themselves said."""
    load_bundle(Settings())
    present = [("cpu", "int8"), ("cpu", "fp32")]
    if probes["onnx"].get("listed") == "CUDAExecutionProvider":
        present.append(("cuda", "fp32"))
    if "error" not in probes["tensorrt"]:
        present += [("tensorrt", "fp32"), ("tensorrt", "fp16")]
    trials = {
        f"{backend} {precision}": partial(probe, "encoders", _TIMEOUT, backend=backend, precision=precision)
        for backend, precision in present
    }
    for name, trial in (trials | {"answer": partial(probe, "answer", _TIMEOUT)}).items():
        found = trial()
        logs[name] = found.pop("log", "")
        if "error" in found:
            yield Check(
                name, "fail", found["error"], "Attach the report to a bug. `--backend auto` falls back meanwhile."
            )
        else:
            yield Check(name, "ok", "; ".join(f"{part}: {result}" for part, result in found.items()))


def time_encoders() -> dict[str, Any]:
    settings = Settings()
    bundle, found = load_bundle(settings), {}
    build_engines(settings, bundle, retry=True)
    for graph in get_args(GraphName):
        with closing(settings.encoders.load(bundle, graph)) as runner:
            cosine, times = validate(partial(runner.run, cancel=Cancellation()), bundle, graph), []
            for value in samples(bundle, graph)[0]:
                start = time.perf_counter()
                runner.run(value, Cancellation())
                times.append(time.perf_counter() - start)
        found[graph] = f"{1000 * statistics.median(times):.1f} ms, cosine {cosine:.4f}"
    return found


def time_answer() -> dict[str, Any]:
    """Three pictures in a row: a stale cache would give one answer for all."""
    from wearbuddy import Buddy

    with Buddy() as buddy:
        answers = {}
        for colour in ("red", "green", "blue"):
            buddy.observe(Image.new("RGB", (256, 256), colour))
            answers[colour] = buddy.ask("What colour is this?")
    return {colour: f"{each.answer!r} after {each.first_token_ms:.0f} ms" for colour, each in answers.items()}
