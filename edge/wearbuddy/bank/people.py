"""Whether what is being taught is a person. The picture decides, whatever the wearer calls it."""

import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from wearbuddy.errors import InputError
from wearbuddy.perception.perception import Encoder, Perception
from wearbuddy.sequences import spread
from wearbuddy.store.bank_rows import Footage
from wearbuddy_models.arrays import Array
from wearbuddy_models.manifest import Calibration

_PICTURES = 5
_PEOPLE = ("a person", "a man", "a woman", "a child", "a face")
_LOOKALIKES = ("an animal", "a pet", "a toy", "an object")
_REGION_TEMPERATURE = 0.008


def shows_a_person(encoder: Encoder, views: Array, name: str, calibration: Calibration) -> bool:
    """Someone is in the picture, and where it looks most like `name`, it is not clearly that rather than a person.

    So a mug in somebody's hand is still a mug. `views` are the picture's vectors.
    """
    views = views.astype(np.float32)

    def scores(phrases: Sequence[str]) -> Array:
        return np.stack([views @ encoder.embed_phrase(phrase) for phrase in phrases], axis=1)

    as_people = scores(_PEOPLE)
    to_beat = np.maximum(scores(_LOOKALIKES).max(axis=1), calibration.person * calibration.seen)
    if not (as_people.max(axis=1) > to_beat).any():
        return False
    as_named = scores([f"a {name}"])[:, 0]
    weights = np.exp((as_named - as_named.max()) / _REGION_TEMPERATURE)
    weights /= weights.sum()
    lead = weights @ as_named - (weights @ as_people).max()
    return bool(lead < calibration.thing_lead * calibration.seen)


def is_mostly_a_person(encoder: Encoder, vector: Array) -> bool:
    """Whether a close-up is more like a person than like a thing in someone's hand."""

    def best(phrases: Sequence[str]) -> float:
        return max(float(vector @ encoder.embed_phrase(phrase)) for phrase in phrases)

    return best(_PEOPLE) > max(best((*_LOOKALIKES, "an object held in a hand")), 0.0)


def require_no_person(perceiver: Perception, clips: Sequence[Footage], name: str, calibration: Calibration) -> None:
    """Refuses a lesson if half its pictures show a person. Somebody who passes by in one does not spoil it."""
    jpegs = spread([jpeg for clip in clips for jpeg in clip.jpegs], _PICTURES)
    images = (Image.open(io.BytesIO(jpeg)).convert("RGB") for jpeg in jpegs)
    of_people = [
        image for image in images if shows_a_person(perceiver, perceiver.embed_image(image), name, calibration)
    ]
    if 2 * len(of_people) >= len(jpegs):
        raise InputError(
            'That looks like a person, and remembering people is off. For a thing, say what it is: "my mug". '
            "With a person's consent, switch it on: WEARBUDDY_REMEMBER_PEOPLE=true."
        )
