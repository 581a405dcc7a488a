"""A stand-in for Neon's phone on loopback: its status over HTTP, and video, sound and gaze over RTSP.

Its clock is far from ours. A frame's brightness and the gaze's x both say when they were captured.
"""

import base64
import json
import re
import socket
import socketserver
import struct
import threading
import time
from contextlib import suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np

SIZE = (320, 240)
FPS = 20
CYCLE_SECONDS = 2  # in which the brightness rises once, and the gaze crosses the scene
_FRAMES = FPS * CYCLE_SECONDS
_SKEW_SECONDS = -4000
_NTP_EPOCH = 2_208_988_800
_GAZE_DELAY_SECONDS = 0.12
_PAYLOAD_BYTES = 1200


def phase_of(image):
    """How many seconds into its cycle a frame was captured."""
    return round((np.asarray(image).mean() - 20) / 5) / FPS


def _video():
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt, codec.time_base = *SIZE, "yuv420p", Fraction(1, FPS)
    codec.options = {"tune": "zerolatency", "g": "10", "qp": "1", "threads": "1", "sc_threshold": "0"}
    frames = []
    for number in range(_FRAMES):
        frame = av.VideoFrame.from_ndarray(np.full((SIZE[1], SIZE[0], 3), 20 + 5 * number, np.uint8))
        frame.pts = number
        (packet,) = codec.encode(frame)
        frames.append([unit.rstrip(b"\0") for unit in bytes(packet).split(b"\0\0\1") if unit.strip(b"\0")])
    return frames


def _fragments(unit):
    if len(unit) <= _PAYLOAD_BYTES:
        return [unit]
    starts = range(1, len(unit), _PAYLOAD_BYTES)
    marks = {starts[0]: 0x80, starts[-1]: 0x40}
    return [bytes([unit[0] & 0xE0 | 28, unit[0] & 31 | marks.get(n, 0)]) + unit[n : n + _PAYLOAD_BYTES] for n in starts]


def _tone():
    """A packet of AAC that holds 1,024 samples at 8 kHz."""
    codec = av.CodecContext.create("aac", "w")
    codec.sample_rate, codec.layout, codec.format = 8000, "mono", "fltp"
    frame = av.AudioFrame.from_ndarray(np.sin(np.arange(8192, dtype="f4") * np.pi / 8)[None] / 2, "fltp", "mono")
    frame.sample_rate = 8000
    data = bytes(codec.encode(frame)[3])
    return struct.pack(">HH", 16, len(data) << 3) + data


class Phone:
    """Set `worn`, `plugged` or `in_reach` at any time. Out of reach, it is silent and closes nothing."""

    def __init__(self):
        self.worn = self.plugged = self.in_reach = True
        self.video = _video()
        self.tone = _tone()
        self.sessions = set()
        self._servers = [
            ThreadingHTTPServer(("127.0.0.1", 0), _Api),
            socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Rtsp),
        ]
        for server in self._servers:
            server.phone, server.daemon_threads, server.block_on_close = self, True, False
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self.port, self.rtsp_port = (server.server_address[1] for server in self._servers)
        self.url = f"neon://127.0.0.1:{self.port}"

    def close(self):
        self.sessions.clear()
        for server in self._servers:
            server.shutdown()
            server.server_close()

    def payloads(self, track, number, captured):
        if track == "audio":
            return [self.tone]
        if track == "video":
            return [piece for unit in self.video[number % _FRAMES] for piece in _fragments(unit)]
        return [struct.pack(">ffB", 1600 * (captured % CYCLE_SECONDS) / CYCLE_SECONDS, 300, 255 if self.worn else 0)]


class _Api(BaseHTTPRequestHandler):
    def do_GET(self):
        phone = self.server.phone
        if not phone.in_reach:
            self.rfile.read()
            return
        about = {"battery_level": 80, "battery_state": "OK", "memory": 1, "memory_state": "OK", "ip": "127.0.0.1"}
        result = [{"model": "Phone", "data": about | {"device_id": "1", "device_name": "Neon Companion"}}]
        for name in ("world", "gaze"):
            sensor = {"sensor": name, "conn_type": "DIRECT", "connected": phone.plugged, "ip": "127.0.0.1"}
            result.append({"model": "Sensor", "data": sensor | {"port": phone.rtsp_port, "params": f"camera={name}"}})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"message": "Success", "result": result}).encode())

    def log_message(self, *_):
        pass


class _Rtsp(socketserver.StreamRequestHandler):
    def handle(self):
        phone = self.server.phone
        with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as self.sender:
            self.sender.bind(("127.0.0.1", 0))
            while request := "\n".join(iter(lambda: self.rfile.readline().decode().strip(), "")):
                if phone.in_reach:
                    self._answer(request)
        phone.sessions.discard(self)

    def _answer(self, request):
        method, url, _ = request.split(maxsplit=2)
        headers = {"CSeq": re.search(r"(?i)cseq: (\d+)", request)[1], "Session": "1", "Public": "OPTIONS, PLAY"}
        body = self._description(url) if method == "DESCRIBE" else ""
        if method == "SETUP":
            self.track = next(track for track in ("gaze", "audio", "video") if track in url)
            self.ports = [int(port) for port in re.search(r"client_port=(\d+)-(\d+)", request).groups()]
            own = self.sender.getsockname()[1]
            headers["Transport"] = "RTP/AVP;unicast;client_port={}-{};server_port={}-{}".format(*self.ports, own, own)
        lines = "".join(f"{name}: {value}\r\n" for name, value in (headers | {"Content-Length": len(body)}).items())
        self.wfile.write(f"RTSP/1.0 200 OK\r\n{lines}\r\n{body}".encode())
        if method == "PLAY":
            self.server.phone.sessions.add(self)
            threading.Thread(target=self._play, daemon=True).start()

    def _description(self, url):
        sets = ",".join(base64.b64encode(unit).decode() for unit in self.server.phone.video[0][:2])
        lines = ["v=0", "o=- 1 1 IN IP4 127.0.0.1", "s=Neon", "t=0 0"]
        if "gaze" in url:
            lines += ["m=application 0 RTP/AVP 96", "a=rtpmap:96 com.pupillabs.gaze1/90000", "a=control:track=gaze"]
        else:
            lines += ["m=video 0 RTP/AVP 96", "a=rtpmap:96 H264/90000", "a=control:track=video"]
            lines += [f"a=fmtp:96 packetization-mode=1;sprop-parameter-sets={sets}"]
            lines += ["m=audio 0 RTP/AVP 96", "a=rtpmap:96 mpeg4-generic/8000", "a=control:track=audio"]
            lines += ["a=fmtp:96 streamtype=5;mode=AAC-hbr;config=1588;sizelength=13;indexlength=3"]
        return "\r\n".join([*lines, ""])

    def _play(self):
        phone = self.server.phone
        rate, ticks = {"video": (FPS, 90000), "gaze": (100, 90000), "audio": (8000 / 1024, 8000)}[self.track]
        delay = _GAZE_DELAY_SECONDS if self.track == "gaze" else 0
        first = number = int((time.time() - delay) * rate) + 1
        sequence = 0
        with suppress(OSError):
            while self in phone.sessions:
                captured = number / rate
                time.sleep(max(0, captured + delay - time.time()))
                stamp = round((number - first) / rate * ticks)
                if phone.in_reach:
                    if (number - first) % round(rate) == 0:
                        ntp = round((captured + _SKEW_SECONDS + _NTP_EPOCH) * 2**32)
                        self._send(1, struct.pack(">BBHIQIII", 0x80, 200, 6, 7, ntp, stamp, 0, 0))
                    for payload in phone.payloads(self.track, number, captured):
                        sequence += 1
                        self._send(0, struct.pack(">BBHII", 0x80, 96, sequence % 65536, stamp, 7) + payload)
                number += 1

    def _send(self, channel, data):
        self.sender.sendto(data, ("127.0.0.1", self.ports[channel]))
