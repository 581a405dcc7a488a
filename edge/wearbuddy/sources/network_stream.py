"""A stream that FFmpeg fetches: RTSP, RTMP, or video over HTTP."""

import re
import threading
from collections.abc import Generator
from urllib.parse import quote

import av

from wearbuddy.sources.decoding import decoded
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.pace import SLOWEST_SECONDS, STALL_SECONDS
from wearbuddy.sources.source import Lull, Source

_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # and then UDP
    "analyzeduration": "1000000",
    "protocol_whitelist": "http,https,tls,tcp,udp,rtp,rtsp,rtsps,rtmp,rtmps,crypto",
}
_HOST = re.compile(r"(\[[^\]]*\]|[^:#]*)(:\d*)?")
_FRAMES_OF_A_FAST_CAMERA = 5


class NetworkStream(Source):
    stuck_seconds = 3 * SLOWEST_SECONDS

    @classmethod
    def parse(cls, text: str, *, loop: bool) -> Source:
        scheme, _, rest = text.partition("://")
        return cls(f"{scheme.lower()}://{_with_password_escaped(rest)}")

    def frames(self, origin: float, fps: float, stop: threading.Event) -> Generator[Frame | Lull, None, None]:
        """FFmpeg's timeout is fixed when it connects. A camera that may only be slow is given a second, longer one."""
        count = 0
        try:
            for frame in self._connect(STALL_SECONDS):
                count += 1
                yield frame
            return
        except av.ExitError:
            if count >= _FRAMES_OF_A_FAST_CAMERA:
                raise
        yield Lull(f"no frame for {STALL_SECONDS:.0f} s")
        yield from self._connect(SLOWEST_SECONDS)

    def _connect(self, patience: float) -> Generator[Frame, None, None]:
        has_time_stamps = self.address.startswith(("rtsp", "rtmp"))
        with av.open(self.address, options=dict(_OPTIONS), timeout=patience, metadata_errors="replace") as container:
            yield from decoded(container, timed=has_time_stamps, with_sound=self.with_sound, patience=patience)


def _with_password_escaped(address: str) -> str:
    """A password is pasted as it is, though a #, a / or a ? in it would end the host's name."""
    authority = re.split("[/?]", address)[0]
    user, _, host = authority.rpartition("@")
    if not _HOST.fullmatch(host):
        user = address.rpartition("@")[0]
    return quote(user, safe=":%!$&'()*+,;=") + address[len(user) :]
