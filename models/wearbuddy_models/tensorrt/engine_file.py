"""Where an engine is kept. It fits one model, TensorRT version, GPU and precision, and all four are in its name."""

import re
from dataclasses import dataclass
from pathlib import Path

from wearbuddy_models.bundle import Bundle
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import EnginePrecision, GraphName
from wearbuddy_models.tensorrt.gpu import the_gpu


@dataclass(frozen=True)
class EngineFile:
    path: Path

    @classmethod
    def of(cls, folder: Path, bundle: Bundle, graph: GraphName, precision: EnginePrecision) -> "EngineFile":
        gpu = the_gpu()
        source = bundle.manifest.files[bundle.graph_file(graph, "fp32")]
        platform = re.sub(r"[^\w.]+", "-", f"{gpu.cuda.name} TensorRT {gpu.version}")
        return cls(folder / platform / f"{graph}-{source.sha256[:16]}-{precision}.engine")

    @property
    def rejection(self) -> Path:
        """Holds the reason why this engine could not be built or trusted, so that no start tries again."""
        return self.path.with_suffix(".rejected")

    @property
    def timing_cache(self) -> Path:
        return self.path.with_name("timing.cache")

    def read(self) -> bytes:
        if self.path.exists():
            return self.path.read_bytes()
        if self.rejection.exists():
            raise ModelError(f"{self.rejection.read_text()} `wearbuddy export` tries again.")
        raise ModelError("no engine is built for this GPU and version. Run `wearbuddy export`.")
