"""Imports of native libraries, each in a process of its own, since a bad one can crash or hang."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from typing import Any

from wearbuddy_models.errors import NotInstalled


def probe(name: str, timeout: float = 120, **settings: str) -> dict[str, Any]:
    """What the probe found, or its `error`."""
    variables = os.environ | {f"WEARBUDDY_{key.upper()}": value for key, value in settings.items()}
    try:
        command = [sys.executable, "-m", __name__, name]
        result = subprocess.run(
            command,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
            env=variables,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return {"error": f"it hung for {timeout:.0f} s"}
    if result.returncode:
        return {"error": f"it crashed with status {result.returncode}", "log": result.stderr[-4000:]}
    found: dict[str, Any] = json.loads(result.stdout.splitlines()[-1])
    return found | {"log": result.stderr[-4000:]}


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
    from wearbuddy_tools.diagnosis.self_test import time_encoders

    return time_encoders()


def _answer() -> dict[str, Any]:
    from wearbuddy_tools.diagnosis.self_test import time_answer

    return time_answer()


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
