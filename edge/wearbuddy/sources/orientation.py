"""A decoded video frame as a player would show it."""

import struct

from av import VideoFrame
from PIL import Image

from wearbuddy.sources.frame import Frame, kept_size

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


def upright(frame: VideoFrame, t: float) -> Frame:
    """The frame at `t`, turned or mirrored as its display matrix asks. Its pixels are converted only on `load`."""
    signs = _matrix_signs(frame)

    def load() -> Image.Image:
        width, height = kept_size(frame.width, frame.height)
        image = Image.fromarray(frame.to_ndarray(width=width, height=height, format="rgb24"))
        return image.transpose(_TURNS[signs]) if signs in _TURNS else image

    is_sideways = signs[0] == 0
    size = (frame.height, frame.width) if is_sideways else (frame.width, frame.height)
    return Frame(t, size, load)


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
