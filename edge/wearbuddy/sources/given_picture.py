"""A picture that a program hands over: a Pillow image or a numpy array."""

import numpy as np
from PIL import Image, ImageOps

from wearbuddy.errors import InputError
from wearbuddy.sources.frame import MAX_SOURCE_PIXELS
from wearbuddy.sources.photo import shrink, to_rgb
from wearbuddy_models.arrays import Array


def to_frame_image(picture: Image.Image | Array) -> Image.Image:
    """The picture upright, in RGB, and within the size that is kept."""
    if isinstance(picture, np.ndarray):
        picture = _from_array(picture)
    if not isinstance(picture, Image.Image):
        raise InputError(f"A picture should be a Pillow image or a numpy array, not {type(picture).__name__}.")
    _require_size(picture.width, picture.height)
    try:
        return shrink(to_rgb(ImageOps.exif_transpose(picture) or picture))
    except (OSError, ValueError, SyntaxError, AssertionError) as error:  # Pillow reads a file only now
        raise InputError(f"The picture cannot be read. Is its file closed, or cut short? {error}".strip()) from error


def _from_array(array: Array) -> Image.Image:
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    is_grey = array.ndim == 2
    is_colour = array.ndim == 3 and array.shape[2] in (3, 4)
    if not (is_grey or is_colour):
        raise InputError(
            f"An array of the shape {array.shape} is no picture. Give (height, width), or (height, width, 3) in RGB."
        )
    _require_size(array.shape[1], array.shape[0])
    return Image.fromarray(_to_bytes(array))


def _to_bytes(array: Array) -> Array:
    if array.dtype == np.uint8:
        return array
    if array.dtype == np.uint16:
        return (array >> 8).astype(np.uint8)
    if array.dtype.kind in "iu" and array.min() >= 0 and array.max() <= 255:
        return array.astype(np.uint8)
    if array.dtype.kind in "fb" and array.min() >= 0 and array.max() <= 1:
        return np.round(array.astype(np.float32) * 255).astype(np.uint8)
    raise InputError(f"This array of {array.dtype} is no picture. Give integers from 0 to 255, or floats from 0 to 1.")


def _require_size(width: int, height: int) -> None:
    if not 0 < width * height <= MAX_SOURCE_PIXELS:
        raise InputError(
            f"A picture of {width} x {height} cannot be used. The limit is {MAX_SOURCE_PIXELS // 10**6} megapixels."
        )
