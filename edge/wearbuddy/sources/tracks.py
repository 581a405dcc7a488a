"""Opening a file with FFmpeg, and choosing among its video tracks."""

from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video import VideoStream

_PACKETS_COUNTED = 600
_STILLS_BELOW = 0.2  # of the busiest track's frames


def open_media(path: Path) -> InputContainer:
    # A name may hold a colon, and a playlist may name a URL: neither may reach the network.
    return av.open(f"file:{path.resolve()}", options={"protocol_whitelist": "file"}, metadata_errors="replace")


def video_tracks(container: InputContainer) -> list[VideoStream]:
    """A file's video tracks. Cover art is left out."""
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


def has_only_sound(container: InputContainer) -> bool:
    return bool(container.streams.audio) and not video_tracks(container)


def moving_tracks(path: Path, tracks: list[VideoStream]) -> list[VideoStream]:
    """Largest first, and without those of a few stills, such as a phone keeps in a motion photo."""
    decodable = [track for track in tracks if track.codec_context]
    if len(decodable) < 2:
        return decodable
    counts = {track.index: track.frames for track in decodable}
    if not all(counts.values()):
        counts = _first_packets(path, list(counts))
    least = _STILLS_BELOW * max(counts.values(), default=0)
    moving = [track for track in decodable if counts.get(track.index, 0) >= least]
    return sorted(moving, key=lambda track: -track.width * track.height)


def _first_packets(path: Path, indexes: list[int]) -> Counter[int]:
    """Stands in for the frame counts that many formats lack."""
    counts = Counter[int]()
    with suppress(av.FFmpegError, IndexError), open_media(path) as container:
        packets = container.demux([container.streams[index] for index in indexes])
        counts.update(packet.stream.index for packet in islice(packets, _PACKETS_COUNTED) if packet.size)
    return counts
