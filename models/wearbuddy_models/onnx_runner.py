"""One ONNX graph, with one input and one output, in ONNX Runtime."""

import ctypes
from functools import cache
from pathlib import Path
from typing import Literal

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.cores import turn
from wearbuddy_models.errors import ModelError, NotInstalled
from wearbuddy_models.onnx_runtime import import_onnx_runtime

_PROVIDERS: dict[str, tuple[str, dict[str, str]]] = {
    # A Jetson's memory is shared, so the arena may not double itself.
    "cuda": (
        "CUDAExecutionProvider",
        {"arena_extend_strategy": "kSameAsRequested", "cudnn_conv_algo_search": "HEURISTIC"},
    ),
    "cpu": ("CPUExecutionProvider", {}),
}


def require_provider(provider: Literal["cuda", "cpu"]) -> None:
    if _PROVIDERS[provider][0] not in import_onnx_runtime().get_available_providers():
        raise NotInstalled(
            f"The {provider} back end is not in this build of ONNX Runtime. "
            "Install onnxruntime-gpu, or use --backend cpu."
        )


class OnnxRunner:
    """Fails rather than run on another provider than the one asked for, as ONNX Runtime silently would."""

    def __init__(self, path: Path, provider: Literal["cuda", "cpu"], threads: int) -> None:
        require_provider(provider)
        onnxruntime = import_onnx_runtime()
        wanted = _PROVIDERS[provider][0]
        self._run_options = onnxruntime.RunOptions
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 4
        # Threads that spin while they wait would take the cores from llama.cpp, and use up our share of busy ones.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if provider == "cpu":
            _make_shared_arena()
            options.add_session_config_entry("session.use_env_allocators", "1")
            options.enable_mem_pattern = False  # its one block would come on top of those of the first run
        try:
            self._session = onnxruntime.InferenceSession(
                path, options, providers=[_PROVIDERS[provider]], enable_fallback=0
            )
        except Exception as error:  # its errors share no base class
            raise ModelError(f"ONNX Runtime cannot load {path} on {provider}: {error}") from error
        _release_freed_memory()
        self._session.disable_fallback()
        self.backend: str = self._session.get_providers()[0]
        if self.backend != wanted:
            raise ModelError(
                f"The {provider} back end did not start: ONNX Runtime chose {self.backend}. "
                "Check the GPU's driver and libraries, or use --backend cpu."
            )
        self._input = self._session.get_inputs()[0].name

    def close(self) -> None:
        self._session = None

    def run(self, value: Array, cancel: Cancellation) -> Floats:
        options = self._run_options()
        options.log_severity_level = 4
        try:
            with (
                turn(on_cpu=self.backend == _PROVIDERS["cpu"][0]),
                cancel.calling(lambda: setattr(options, "terminate", True)),
            ):
                output: Floats = self._session.run(None, {self._input: value}, options)[0]
        except Exception as error:
            cancel.check()
            raise ModelError(f"ONNX Runtime failed on {self.backend}: {error}") from error
        return output


@cache
def _make_shared_arena() -> None:
    """A process's graphs mostly run in turn, so they share their working memory. It grows only by what is asked for."""
    onnxruntime = import_onnx_runtime()
    memory = onnxruntime.OrtMemoryInfo(
        "Cpu", onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, onnxruntime.OrtMemType.DEFAULT
    )
    onnxruntime.create_and_register_allocator(memory, onnxruntime.OrtArenaCfg({"arena_extend_strategy": 1}))


def _release_freed_memory() -> None:
    """Loading repacks every weight, and glibc would keep the originals' pages."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
