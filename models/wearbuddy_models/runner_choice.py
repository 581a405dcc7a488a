"""Choosing where a graph runs: TensorRT in FP16, mixed precision or FP32, ONNX Runtime on CUDA, then the CPU.

Beside a GPU, a vision tower goes to libmtmd before it goes to the CPU.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError, NotInstalled
from wearbuddy_models.manifest import EncoderPrecision, EnginePrecision, GraphName, Manifest
from wearbuddy_models.output_cache import CachedRunner, OutputCache
from wearbuddy_models.references import validate
from wearbuddy_models.runner import Runner
from wearbuddy_models.tensorrt.gpu import EngineFile, the_gpu
from wearbuddy_models.tensorrt.runner import TensorRtRunner

log = logging.getLogger(__name__)

Backend = Literal["auto", "tensorrt", "cuda", "cpu"]
Precision = Literal["fp32", "fp16", "mixed", "int8"]

_NOT_FINITE = "its output for a real input was not finite."


class _Loaded(NamedTuple):
    runner: Runner
    engine: EngineFile | None


@dataclass(frozen=True)
class RunnerChoice:
    """Only `auto` falls back to another back end. `engines` is the folder of built TensorRT engines."""

    backend: Backend
    threads: int
    precision: Precision | None = None
    engines: Path = Path()
    outputs: OutputCache | None = None

    @property
    def wants_engines(self) -> bool:
        return self.backend == "tensorrt" or (self.backend == "auto" and find_spec("tensorrt") is not None)

    @property
    def wants_fp32_graphs(self) -> bool:
        """Every back end but the CPU's int8 starts from them."""
        if self.precision:
            return self.precision != "int8"
        has_cuda_runtime = any(True for _ in metadata.distributions(name="onnxruntime-gpu"))
        return self.wants_engines or self.backend == "cuda" or (self.backend == "auto" and has_cuda_runtime)

    @property
    def engine_precisions(self) -> tuple[EnginePrecision, ...]:
        if self.precision == "int8":
            return ()
        return (self.precision,) if self.precision else get_args(EnginePrecision)

    def runs_in_int8(self, manifest: Manifest, graph: GraphName, backend: str) -> bool:
        """Whether a runner with that `backend` was given the graph's int8 form."""
        return backend.startswith("CPU") and self.precision != "fp32" and "int8" in manifest.graph_files(graph)

    def load(self, bundle: Bundle, graph: GraphName) -> Runner:
        runner = _FallingBack(self._runners(bundle, graph))
        return CachedRunner(runner, self.outputs, bundle, graph) if self.outputs else runner

    def _runners(self, bundle: Bundle, graph: GraphName) -> Iterator[_Loaded]:
        """Each back end that loads, best first. Asking for the next means that the last one's output was not finite."""
        engines = {f"TensorRT {precision}": precision for precision in self.engine_precisions if self.wants_engines}
        attempts: dict[str, Callable[[], Runner]] = {
            name: partial(self._engine, bundle, graph, precision) for name, precision in engines.items()
        }
        if self.backend in ("auto", "cuda") and self.precision != "int8":
            attempts["CUDA"] = partial(self._on_cuda, bundle, graph)
        if self.backend == "auto" and graph == "tower" and self.precision != "int8":
            attempts["libmtmd"] = partial(self._in_libmtmd, bundle)
        if self.backend in ("auto", "cpu"):
            attempts["the CPU"] = partial(self._on_cpu, bundle, graph)
        failures: dict[str, ModelError] = {}
        for name, attempt in attempts.items():
            try:
                runner = attempt()
            except ModelError as error:
                failures[name] = error
                continue
            if reasons := _reasons({n: error for n, error in failures.items() if not isinstance(error, NotInstalled)}):
                log.warning("The %s encoder runs on %s. %s", graph, name, reasons)
            yield _Loaded(
                runner, EngineFile.of(self.engines, bundle, graph, engines[name]) if name in engines else None
            )
            failures[name] = ModelError(_NOT_FINITE)
        raise ModelError(f"The {graph} encoder cannot run. {_reasons(failures) or 'int8 is for the CPU alone.'}")

    def _engine(self, bundle: Bundle, graph: GraphName, precision: EnginePrecision) -> Runner:
        if precision not in the_gpu().worth_trying(self.engine_precisions):
            raise NotInstalled("this version has no such precision.")
        runner = TensorRtRunner(EngineFile.of(self.engines, bundle, graph, precision).built(), precision)
        _close_if_wrong(runner, bundle, graph)
        try:
            runner.capture()
            validate(partial(runner.run, cancel=Cancellation()), bundle, graph)
        except ModelError as error:
            log.warning("The %s encoder runs without a CUDA graph: %s", graph, error)
            runner.drop_graph()
            _close_if_wrong(runner, bundle, graph)
        return runner

    def _on_cuda(self, bundle: Bundle, graph: GraphName) -> Runner:
        from wearbuddy_models.onnx_runner import OnnxRunner, require_provider

        require_provider("cuda")  # without it, a bundle that lacks the graph is not at fault
        runner = OnnxRunner(bundle.path(bundle.graph_file(graph, "fp32")), "cuda", self.threads)
        _close_if_wrong(runner, bundle, graph)
        return runner

    def _in_libmtmd(self, bundle: Bundle) -> Runner:
        import llama_cpp

        from wearbuddy_models.llama.tower import MtmdTower

        if not llama_cpp.llama_supports_gpu_offload():
            raise NotInstalled("llama.cpp has no GPU.")
        runner = MtmdTower(bundle, self.threads)
        _close_if_wrong(runner, bundle, "tower")
        return runner

    def _on_cpu(self, bundle: Bundle, graph: GraphName) -> Runner:
        from wearbuddy_models.onnx_runner import OnnxRunner

        precision: EncoderPrecision = "int8" if self.runs_in_int8(bundle.manifest, graph, "CPU") else "fp32"
        return OnnxRunner(bundle.path(bundle.graph_file(graph, precision)), "cpu", self.threads)


class _FallingBack:
    """A graph on its best back end. An engine that overflows on some input, as FP16 can, gives way to the next."""

    def __init__(self, loaded: Iterator[_Loaded]) -> None:
        self._others = loaded
        self._runner, self._engine = next(loaded)
        self.backend = self._runner.backend

    def run(self, value: Array, cancel: Cancellation) -> Floats:
        output = self._runner.run(value, cancel)
        if self._engine is None or np.isfinite(output).all():
            return output
        following = next(self._others, None)
        if following is None:  # it goes on serving the inputs that it can
            raise ModelError(f"{self.backend}: {_NOT_FINITE}")
        self._runner.close()
        with suppress(OSError):
            self._engine.reject(_NOT_FINITE)  # so that the next start builds one of a safer precision
        self._runner, self._engine = following
        self.backend = self._runner.backend
        return self.run(value, cancel)

    def close(self) -> None:
        self._runner.close()


def _close_if_wrong(runner: Runner, bundle: Bundle, graph: GraphName) -> None:
    """Holds a runner to the bundle's references. One that fails is closed, and the reason is raised."""
    try:
        validate(partial(runner.run, cancel=Cancellation()), bundle, graph)
    except ModelError:
        runner.close()
        raise


def _reasons(failures: dict[str, ModelError]) -> str:
    """Why the back ends failed. A reason that several share is given once, under the last one's name."""
    names = {str(error): name for name, error in failures.items()}
    return " ".join(f"{name}: {reason}" for reason, name in names.items())
