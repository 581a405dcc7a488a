"""Choosing where a graph runs: TensorRT in FP16, TensorRT in FP32, ONNX Runtime on CUDA, then the CPU."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, Protocol

from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError, NotInstalled
from wearbuddy_models.manifest import EncoderPrecision, EnginePrecision, GraphName
from wearbuddy_models.references import validate

log = logging.getLogger(__name__)

Backend = Literal["auto", "tensorrt", "cuda", "cpu"]
Precision = Literal["fp32", "fp16", "int8"]


class Runner(Protocol):
    """One graph, with one input and one output. An output is the caller's to keep."""

    backend: str

    def run(self, value: Array, cancel: Cancellation) -> Floats: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class RunnerChoice:
    """Only `auto` falls back to another back end. `engines` is the folder of built TensorRT engines."""

    backend: Backend
    threads: int
    precision: Precision | None = None
    engines: Path = Path()

    @property
    def wants_engines(self) -> bool:
        return self.backend == "tensorrt" or (self.backend == "auto" and find_spec("tensorrt") is not None)

    @property
    def engine_precisions(self) -> tuple[EnginePrecision, ...]:
        if self.precision == "int8":
            return ()
        return (self.precision,) if self.precision else ("fp16", "fp32")

    def load(self, bundle: Bundle, graph: GraphName) -> Runner:
        attempts: dict[str, Callable[[], Runner]] = {}
        if self.wants_engines:
            attempts |= {f"TensorRT {p}": partial(self._engine, bundle, graph, p) for p in self.engine_precisions}
        if self.backend in ("auto", "cuda") and self.precision != "int8":
            attempts["CUDA"] = partial(self._onnx, bundle, graph, "cuda")
        if self.backend in ("auto", "cpu"):
            attempts["the CPU"] = partial(self._onnx, bundle, graph, "cpu")
        failures: dict[str, ModelError] = {}
        for name, attempt in attempts.items():
            try:
                runner = attempt()
                if name != "the CPU":
                    _require_right(runner, bundle, graph)
            except ModelError as error:
                failures[name] = error
                continue
            if reasons := _reasons({n: error for n, error in failures.items() if not isinstance(error, NotInstalled)}):
                log.warning("The %s encoder runs on %s. %s", graph, name, reasons)
            return runner
        raise ModelError(f"The {graph} encoder cannot run. {_reasons(failures) or 'int8 is for the CPU alone.'}")

    def _engine(self, bundle: Bundle, graph: GraphName, precision: EnginePrecision) -> Runner:
        from wearbuddy_models.tensorrt.engine_file import EngineFile
        from wearbuddy_models.tensorrt.runner import TensorRtRunner

        return TensorRtRunner(EngineFile.of(self.engines, bundle, graph, precision).read(), precision)

    def _onnx(self, bundle: Bundle, graph: GraphName, provider: Literal["cuda", "cpu"]) -> Runner:
        from wearbuddy_models.onnx_runner import OnnxRunner

        files = bundle.manifest.graph_files(graph)
        quantised = provider == "cpu" and self.precision != "fp32" and "int8" in files
        precision: EncoderPrecision = "int8" if quantised else "fp32"
        return OnnxRunner(bundle.path(files[precision]), provider, self.threads)


def _require_right(runner: Runner, bundle: Bundle, graph: GraphName) -> None:
    try:
        validate(partial(runner.run, cancel=Cancellation()), bundle, graph)
    except ModelError:
        runner.close()
        raise


def _reasons(failures: dict[str, ModelError]) -> str:
    return " ".join(f"{name}: {reason}" for reason, name in {str(e): n for n, e in failures.items()}.items())
