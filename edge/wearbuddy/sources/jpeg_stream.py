"""The JPEGs in a stream of bytes. Cheap cameras get their boundaries and lengths wrong, so those are not read."""

import re
from collections.abc import Iterable, Iterator

from wearbuddy.errors import InputError

START = b"\xff\xd8\xff"
MAX_BYTES = 32 << 20

# A picture's start or end, or a segment with a length that may hold either: a thumbnail, a table or a comment.
_MARKER = re.compile(rb"\xff(?:(?P<start>\xd8)(?=\xff)|(?P<end>\xd9)|[\xdb\xe0-\xef\xfe](?P<length>..))", re.DOTALL)
_LONGEST_MARKER = 4
_END = b"\xff\xd9"
_STARTS_WITHOUT_AN_END = 2


def jpegs_in(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Each as soon as its last byte is there. One that the next cuts short is left out.

    Some cameras never mark a picture's end. Once that is plain, each ends where the next begins.
    """
    buffer = bytearray()
    is_inside = False  # the buffer then starts with the picture
    position = 0
    has_had_an_end = False
    starts = 0
    for chunk in chunks:
        buffer += chunk
        while marker := _MARKER.search(buffer, position):
            position = marker.end()
            if marker["start"]:
                starts += 1
                if starts > _STARTS_WITHOUT_AN_END and not has_had_an_end:
                    yield bytes(buffer[: marker.start()]) + _END
                position -= marker.start()
                del buffer[: marker.start()]
                is_inside = True
            elif is_inside and marker["end"]:
                yield bytes(buffer[:position])
                del buffer[:position]
                position = 0
                is_inside = False
                has_had_an_end = True
            elif is_inside:
                position += max(0, int.from_bytes(marker["length"], "big") - 2)
        position = max(position, len(buffer) - _LONGEST_MARKER + 1)  # a marker may be split between two chunks
        if len(buffer) > MAX_BYTES:
            raise InputError(f"it sent {MAX_BYTES >> 20} MB without a whole JPEG")
