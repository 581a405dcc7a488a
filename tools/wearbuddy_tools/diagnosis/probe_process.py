"""The probes, as a program: it runs the one that its argument names, and prints what that found as JSON.

Each imports its own libraries, so that one which is broken fails only its own probe.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from functools import partial
from typing import Any, get_args

from wearbuddy_models.errors import NotInstalled


def _tensorrt() -> dict[str, Any]:
    from wearbuddy_models.tensorrt.gpu import the_gpu

    return {"version": the_gpu().version, "gpu": the_gpu().name}


def _llama() -> dict[str, Any]:
    import llama_cpp

    return {"version": llama_cpp.__version__, "gpu": llama_cpp.llama_supports_gpu_offload()}


def _onnx() -> dict[str, Any]:
    """A provider can be listed and still not start, so a session is made."""
    import onnxruntime
    from onnx import TensorProto, helper

    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "probe", [x], [y])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    listed = [
        name
        for name in ("CUDAExecutionProvider", "CPUExecutionProvider")
        if name in onnxruntime.get_available_providers()
    ]
    session = onnxruntime.InferenceSession(model.SerializeToString(), providers=listed)
    return {"version": onnxruntime.__version__, "listed": listed[0], "provider": session.get_providers()[0]}


def _numba() -> dict[str, Any]:
    import numpy as np

    from wearbuddy_kernels.similarity import similarities

    similarities(np.ones((1, 2), np.float16), np.ones(2, np.float32))
    return {"numpy": np.__version__}


def _encoders() -> dict[str, Any]:
    """Builds each graph, checks it against its reference, and times it."""
    from wearbuddy import Settings
    from wearbuddy.runtime.loading import build_engines, load_bundle
    from wearbuddy_models.cancellation import Cancellation
    from wearbuddy_models.manifest import GraphName
    from wearbuddy_models.references import samples, validate

    settings = Settings()
    bundle = load_bundle(settings)
    found = {}
    build_engines(settings, bundle, retry=True)
    for graph in get_args(GraphName):
        with closing(settings.encoders.load(bundle, graph)) as runner:
            cosine = validate(partial(runner.run, cancel=Cancellation()), bundle, graph)
            times = []
            for value in samples(bundle, graph)[0]:
                start = time.perf_counter()
                runner.run(value, Cancellation())
                times.append(time.perf_counter() - start)
        found[graph] = f"{1000 * statistics.median(times):.1f} ms, cosine {cosine:.4f}"
    return found


def _answer() -> dict[str, Any]:
    """Three pictures in a row: a stale cache would give one answer for all."""
    from PIL import Image

    from wearbuddy import Buddy

    with Buddy() as buddy:
        answers = {}
        for colour in ("red", "green", "blue"):
            buddy.observe(Image.new("RGB", (256, 256), colour))
            answers[colour] = buddy.ask("What colour is this?")
    return {colour: f"{each.answer!r} after {each.first_token_ms:.0f} ms" for colour, each in answers.items()}


_PROBES: dict[str, Callable[[], dict[str, Any]]] = {
    each.__name__[1:]: each for each in (_tensorrt, _llama, _onnx, _numba, _encoders, _answer)
}

if __name__ == "__main__":
    try:
        with redirect_stdout(sys.stderr):
            outcome = _PROBES[sys.argv[1]]()
    except Exception as error:  # whatever it is, it is the finding
        absent = isinstance(error, ModuleNotFoundError | NotInstalled)
        outcome = {"error": str(error).removesuffix(" Run `wearbuddy doctor`.") or repr(error), "absent": absent}
    print(json.dumps(outcome))
