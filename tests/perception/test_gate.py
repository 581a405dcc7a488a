import numpy as np
from PIL import ImageFilter

from support.media import scene
from wearbuddy.perception.gate import Gate

AXES = np.eye(4, dtype=np.float32)


def test_the_gate_passes_only_new_sharp_lit_frames():
    gate, sharp = Gate(novelty=0.1, gap_seconds=3), scene(0, (224, 224))
    stream = [
        (0, sharp, 0, "keyframe"),
        (1, sharp, 1, "soon"),
        (4, sharp, 0, "duplicate"),
        (5, sharp.point(lambda value: value // 10), 1, "dark"),
        (6, sharp.filter(ImageFilter.GaussianBlur(4)), 1, "blurred"),
        (7, sharp.point(lambda value: value // 2), 1, "keyframe"),
        (11, sharp, 0, "duplicate"),
    ]
    verdicts = [gate.judge(t, np.asarray(image)[None], AXES[axis]) for t, image, axis, _ in stream]
    assert verdicts == [verdict for *_, verdict in stream]


def test_a_room_in_red_light_is_neither_dark_nor_blurred():
    red = np.asarray(scene(0, (224, 224))) * np.array([1, 0, 0], np.uint8)
    assert Gate(novelty=0.1, gap_seconds=3).judge(0, red[None], AXES[0]) == "keyframe"
