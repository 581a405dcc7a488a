"""A decoded video frame as a player would show it."""

import struct
from fractions import Fraction

from av import VideoFrame
from PIL import Image

from wearbuddy.sources import hdr
from wearbuddy.sources.frame import Frame, kept_size
from wearbuddy_models.arrays import Array

_MOST_STRETCH = 4  # a pixel aspect beyond it is damage
_UNTURNED = (1, 0, 0, 1)
# By the signs of the display matrix, since its angle alone misses mirroring.
_TURNS = {
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}


def displayed(frame: VideoFrame, t: float, pixel_aspect: Fraction | None = None) -> Frame:
    """The frame at `t`: upright, with square pixels, and tone-mapped. Its pixels are converted only on `load`."""
    signs = _matrix_signs(frame)
    width = frame.width
    if pixel_aspect and 1 / _MOST_STRETCH <= pixel_aspect <= _MOST_STRETCH:
        width = max(1, round(width * pixel_aspect))

    def load() -> Image.Image:
        image = Image.fromarray(_pixels(frame, *kept_size(width, frame.height)))
        return image.transpose(_TURNS[signs]) if signs in _TURNS else image

    is_sideways = signs[0] == 0
    size = (frame.height, width) if is_sideways else (width, frame.height)
    return Frame(t, size, load)


def _pixels(frame: VideoFrame, width: int, height: int) -> Array:
    if frame.color_trc in (hdr.PQ, hdr.HLG):
        return hdr.tone_mapped(frame.to_ndarray(width=width, height=height, format="rgb48le"), frame.color_trc)
    return frame.to_ndarray(width=width, height=height, format="rgb24")


def _matrix_signs(frame: VideoFrame) -> tuple[int, ...]:
    """The signs of the four terms of the display matrix that turn and mirror, at the nearest quarter turn."""
    try:
        matrix = frame.side_data.get("DISPLAYMATRIX")
    except ValueError:  # PyAV 17 meets a kind of side data that it has no name for
        matrix = None
    if matrix is None:
        return _UNTURNED
    a, b, _, c, d, *_ = struct.unpack("9i", bytes(matrix))
    terms = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    return tuple(_sign(term) for term in terms)


def _sign(term: int) -> int:
    if term == 0:
        return 0
    return 1 if term > 0 else -1
