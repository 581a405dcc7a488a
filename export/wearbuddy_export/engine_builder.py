"""Builds one TensorRT engine and proves it against the bundle's references. It runs as a process of its own."""

import argparse
import os
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import onnx

from wearbuddy_export.mixed_precision import to_mixed_precision
from wearbuddy_export.operators import problems_for_tensorrt_8
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import EnginePrecision, GraphName
from wearbuddy_models.references import validate
from wearbuddy_models.tensorrt.engine_file import EngineFile
from wearbuddy_models.tensorrt.gpu import Gpu, checked, the_gpu
from wearbuddy_models.tensorrt.runner import TensorRtRunner


def build_engine(
    bundle: Bundle, graph: GraphName, precision: EnginePrecision, file: EngineFile, workspace_mb: int
) -> str:
    """Returns a line that says what was built."""
    gpu, model = the_gpu(), onnx.load(bundle.path(bundle.manifest.graph_files(graph)["fp32"]))
    if gpu.version.startswith("8.") and (problems := problems_for_tensorrt_8(model)):
        raise ModelError(f"TensorRT {gpu.version} cannot parse this graph: {'; '.join(problems)}.")
    # From version 11 there is no flag: the types are those in the file.
    by_flag = precision == "fp16" and hasattr(gpu.trt.BuilderFlag, "FP16")
    mixed = precision == "fp16" and not by_flag
    serialised = (to_mixed_precision(model) if mixed else model).SerializeToString()
    del model
    plan = gpu.run(partial(_plan, gpu, serialised, by_flag, workspace_mb, file.timing_cache))
    with closing(TensorRtRunner(plan, precision)) as runner:
        cosine = validate(partial(runner.run, cancel=Cancellation()), bundle, graph)
    _replace(file.path, plan)
    how = " by flag" if by_flag else " from a mixed-precision graph" if mixed else ""
    return f"{runner.backend}{how}, cosine {cosine:.4f} to the reference"


def _plan(gpu: Gpu, model: bytes, half: bool, workspace_mb: int, timings: Path) -> bytes:
    trt = gpu.trt
    try:
        builder = trt.Builder(gpu.logger)
    except TypeError as error:  # how the bindings report a null builder
        raise ModelError("TensorRT cannot use this GPU. Check that the driver suits its version.") from error
    # The flags' bits mean different things in each major version.
    flags = 1 << int(trt.NetworkDefinitionCreationFlag.EXPLICIT_BATCH) if gpu.version.startswith("8.") else 0
    network = checked(builder.create_network(flags), "make a network")
    parser = trt.OnnxParser(network, gpu.logger)
    if not parser.parse(model):
        errors = " ".join(str(parser.get_error(number)) for number in range(parser.num_errors))
        raise ModelError(f"TensorRT cannot parse the graph: {errors}")
    config = checked(builder.create_builder_config(), "make a configuration")
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, workspace_mb << 20)
    if half:
        config.set_flag(trt.BuilderFlag.FP16)
    cache = _timing_cache(config, timings)
    plan = bytes(checked(builder.build_serialized_network(network, config), "build the engine"))
    _replace(timings, bytes(checked(cache.serialize(), "save its timings")))
    return plan


def _timing_cache(config: Any, path: Path) -> Any:
    """A cache that this GPU does not accept is started afresh."""
    for data in (path.read_bytes() if path.exists() else b"", b""):
        cache = config.create_timing_cache(data)
        if cache is not None and config.set_timing_cache(cache, False):
            return cache
    raise ModelError("TensorRT failed to make a timing cache.")


def _replace(path: Path, data: bytes) -> None:
    partial_file = path.with_suffix(".partial")
    with partial_file.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial_file.replace(path)


if __name__ == "__main__":
    command_line = argparse.ArgumentParser()
    for argument in ("bundle", "graph", "precision", "engine", "workspace_mb"):
        command_line.add_argument(argument)
    given = command_line.parse_args()
    try:
        target = EngineFile(Path(given.engine))
        print(
            build_engine(Bundle.open(Path(given.bundle)), given.graph, given.precision, target, int(given.workspace_mb))
        )
    except (ModelError, OSError) as failure:
        print(failure)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
