import threading

import onnxruntime
import pytest

from support.media import scene
from wearbuddy_models.cancellation import Cancellation, Cancelled
from wearbuddy_models.encoders import IndexEncoder, VisionTower
from wearbuddy_models.errors import ModelError
from wearbuddy_models.runner_choice import RunnerChoice

without_gpu = pytest.mark.skipif(
    "CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="has a GPU build"
)


@without_gpu
def test_the_provider_in_use_is_reported(tiny_bundle):
    assert IndexEncoder(tiny_bundle, RunnerChoice("auto", 1)).backend == "CPUExecutionProvider"


@without_gpu
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_is_listed_but_does_not_start_is_not_passed_off_as_running(tiny_bundle, monkeypatch):
    monkeypatch.setattr(
        onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider", "CPUExecutionProvider"]
    )
    with pytest.raises(ModelError, match="cuda"):
        IndexEncoder(tiny_bundle, RunnerChoice("cuda", 1))
    assert IndexEncoder(tiny_bundle, RunnerChoice("auto", 1)).backend == "CPUExecutionProvider"


def test_text_of_any_length_stays_text(tiny_bundle):
    encoder, index = IndexEncoder(tiny_bundle, RunnerChoice("cpu", 1)), tiny_bundle.manifest.index
    assert index.pad_token not in encoder.token_ids("</s>")[:4]
    assert encoder.embed_text("word " * 999).shape == (index.dimensions,)


def test_the_tower_can_be_cancelled_and_used_again(tiny_bundle):
    tower, cancel = VisionTower(tiny_bundle, RunnerChoice("cpu", 1)), Cancellation()
    before = tower.encode(scene(0), cancel)
    threading.Timer(0.01, cancel.cancel).start()
    with pytest.raises(Cancelled):
        for _ in range(100_000):
            tower.encode(scene(0), cancel)
    assert (tower.encode(scene(0), Cancellation()) == before).all()
