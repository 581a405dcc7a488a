"""`doctor --self-test`: every back end that is present, built, checked against the references and timed."""

from collections.abc import Iterator, Mapping
from typing import Any

from wearbuddy.runtime.loading import load_bundle
from wearbuddy.settings import Settings
from wearbuddy_tools.diagnosis.check import Check
from wearbuddy_tools.diagnosis.probes import run_probe

_TIMEOUT = 3600.0  # an Orin Nano builds engines slowly


def self_test(settings: Settings, probes: Mapping[str, dict[str, Any]], logs: dict[str, str]) -> Iterator[Check]:
    """`probes` are the doctor's findings. `logs` gathers what the back ends themselves said."""

    def check(name: str, found: dict[str, Any]) -> Check:
        logs[name] = found.pop("log", "")
        if "error" in found:
            return Check(
                name, "fail", found["error"], "Attach the report to a bug. `--backend auto` falls back meanwhile."
            )
        return Check(name, "ok", "; ".join(f"{part}: {result}" for part, result in found.items()))

    load_bundle(settings)
    present = [("cpu", "int8"), ("cpu", "fp32")]
    if probes["onnx"].get("listed") == "CUDAExecutionProvider":
        present.append(("cuda", "fp32"))
    if "error" not in probes["tensorrt"]:
        present += [("tensorrt", "fp32"), ("tensorrt", "fp16")]
    for backend, precision in present:
        chosen = settings.model_copy(update={"backend": backend, "precision": precision})
        yield check(f"{backend} {precision}", run_probe("encoders", chosen, _TIMEOUT))
    yield check("answer", run_probe("answer", settings, _TIMEOUT))
