"""A stream that FFmpeg fetches: RTSP, RTMP, or video over HTTP."""

import re
import threading
from collections.abc import Generator
from urllib.parse import quote

import av

from wearbuddy.sources.decoding import decoded
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.pace import SLOWEST_SECONDS, STALL_SECONDS, Pace
from wearbuddy.sources.source import Lull, Source

_OPTIONS = {
    "rtsp_flags": "prefer_tcp",  # and then UDP
    "analyzeduration": "1000000",
    "protocol_whitelist": "http,https,tls,tcp,udp,rtp,rtsp,rtsps,rtmp,rtmps,crypto",
}
# RTSP describes its streams. Probing them too would hold a slow camera's first frames back for minutes.
_WITHOUT_PROBING = {"probesize": "32", "fpsprobesize": "0"}
_PLAINLY_A_HOST = re.compile(r"(\[[^\]]*\]|localhost|[\w-]+(\.[\w-]+)+)(:\d+)?([/?]|$)")
_HOST = re.compile(r"(\[[^\]]*\]|[^:#]*)(:\d*)?")


class NetworkStream(Source):
    stuck_seconds = 3 * SLOWEST_SECONDS

    @classmethod
    def parse(cls, text: str, *, loop: bool) -> Source:
        scheme, _, rest = text.partition("://")
        return cls(f"{scheme.lower()}://{_with_password_escaped(rest)}")

    def frames(self, origin: float, fps: float, stop: threading.Event) -> Generator[Frame | Lull, None, None]:
        """FFmpeg's timeout is fixed when it connects. A camera that may only be slow is given a second, longer one."""
        pace = Pace()
        try:
            for frame in self._connect(STALL_SECONDS):
                pace.note_frame(frame.t)
                yield frame
            return
        except av.ExitError:
            if pace.is_known and pace.late_seconds < STALL_SECONDS:
                raise
        yield Lull(f"no frame for {STALL_SECONDS:.0f} s")
        yield from self._connect(SLOWEST_SECONDS)

    def _connect(self, patience: float) -> Generator[Frame, None, None]:
        has_time_stamps = self.address.startswith(("rtsp", "rtmp"))
        options = _OPTIONS | (_WITHOUT_PROBING if self.address.startswith("rtsp") else {})
        with av.open(self.address, options=options, timeout=patience, metadata_errors="replace") as container:
            yield from decoded(container, timed=has_time_stamps, with_sound=self.with_sound, patience=patience)


def _with_password_escaped(address: str) -> str:
    """A password is pasted as it is, though a #, a / or a ? in it would end the host's name."""
    authority = re.split("[/?]", address)[0]
    user, _, host = authority.rpartition("@")
    longest_user, _, last_host = address.rpartition("@")
    is_a_parameter = "=" in longest_user.partition("?")[2]
    is_last_likelier = _PLAINLY_A_HOST.match(last_host) and not _PLAINLY_A_HOST.match(host) and not is_a_parameter
    if is_last_likelier or not _HOST.fullmatch(host):
        user = longest_user
    return quote(user, safe=":%!$&'()*+,;=") + address[len(user) :]
