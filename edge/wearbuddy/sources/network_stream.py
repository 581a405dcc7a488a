"""An RTSP, RTMP or HTTP stream."""

import threading
from collections.abc import Generator

import av

from wearbuddy.sources.decoding import decoded
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.source import STALL_SECONDS, Source

_OPTIONS = {
    "rtsp_transport": "tcp",
    "analyzeduration": "1000000",
    "protocol_whitelist": "http,https,tls,tcp,udp,rtp,rtsp,rtsps,rtmp,rtmps,crypto",
}


class NetworkStream(Source):
    @classmethod
    def parse(cls, text: str, *, loop: bool) -> Source:
        scheme, _, rest = text.partition("://")
        return cls(f"{scheme.lower()}://{rest}")

    def frames(self, origin: float, fps: float, stop: threading.Event) -> Generator[Frame, None, None]:
        has_time_stamps = self.address.startswith(("rtsp", "rtmp"))
        with av.open(
            self.address, options=dict(_OPTIONS), timeout=STALL_SECONDS, metadata_errors="replace"
        ) as container:
            yield from decoded(container, timed=has_time_stamps, with_sound=self.with_sound)
