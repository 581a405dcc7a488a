import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import pytest

from support.live import all_bytes, jpeg, status_when
from support.media import scene
from support.programs import free_port, listening, program, until
from wearbuddy import WearbuddyError
from wearbuddy.sources.schemes import parse_source
from wearbuddy.sources.source import redact


@contextmanager
def publishing(url):
    stop = threading.Event()

    def publish():
        with av.open(url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as container:
            stream = container.add_stream("libx264", rate=10, options={"tune": "zerolatency", "g": "5"})
            stream.width, stream.height = 96, 64
            while not stop.wait(0.1):
                container.mux(stream.encode(av.VideoFrame.from_image(scene(1))))

    thread = threading.Thread(target=publish)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@pytest.fixture
def media_server(tmp_path):
    ports = {"rtsp": free_port(), "rtmp": free_port()}
    (tmp_path / "mediamtx.yml").write_text(
        f"""{{rtspAddress: "127.0.0.1:{ports["rtsp"]}", rtspTransports: [tcp], rtmpAddress: "127.0.0.1:{ports["rtmp"]}",
        hls: false, webrtc: false, srt: false, paths: {{all_others: {{}}}},
        authInternalUsers: [{{user: wearer, pass: hunter2, permissions: [{{action: publish}}, {{action: read}}]}}]}}"""
    )
    with subprocess.Popen([program("mediamtx")], cwd=tmp_path) as server:
        try:
            until(lambda: all(map(listening, ports.values())))
            yield {
                "rtsp": f"rtsp://wearer:hunter2@127.0.0.1:{ports['rtsp']}/live/cam",
                "rtmp": f"rtmp://127.0.0.1:{ports['rtmp']}/live/cam?user=wearer&pass=hunter2",
            }
        finally:
            server.kill()


@pytest.mark.parametrize("protocol", ["rtsp", "rtmp"])
def test_a_stream_is_awaited_and_rejoined_and_its_password_reaches_no_file(serve, media_server, protocol):
    service = serve(media_server[protocol], "--verbose")
    for _ in range(2):
        status = status_when(service, lambda status: status["problem"] and not status["recording"])
        with publishing(media_server["rtsp"]):
            status_when(service, lambda status: status["recording"])
    assert any(each["kind"] == "gap" for each in service.client.http.get("/timeline"))
    assert b"hunter2" not in service.log.read_bytes() + all_bytes(service.home) + str(status).encode()


def test_an_mjpeg_stream_that_stalls_is_noticed_and_joined_again(serve):
    stop, connections = threading.Event(), []

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            connections.append(self)
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            picture = jpeg(scene(1))
            part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(picture), picture)
            with suppress(OSError):
                for _ in range(60):
                    self.wfile.write(part)
                    stop.wait(0.05)
            stop.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            service = serve(f"http://127.0.0.1:{server.server_port}/video")
            until(lambda: any(each["kind"] == "gap" for each in service.client.http.get("/timeline")))
            assert len(connections) >= 2
        finally:
            stop.set()
            server.shutdown()


def test_a_gstreamer_pipeline_is_read_and_a_wrong_one_is_explained(serve):
    program("gst-launch-1.0")
    service = serve("videotestsrc is-live=true ! video/x-raw,width=320,height=240 ! appsink drop=true")
    status_when(service, lambda status: status["frames"] > 2)
    service.process.terminate()
    service.process.wait()
    assert "nosuchsrc" in serve("gst:nosuchsrc").client.http.get("/status")["problem"]


def test_an_absent_camera_is_waited_for(serve):
    assert "No such file" in serve("/dev/video-absent").client.http.get("/status")["problem"]


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://me:s3c@r/et@host/a",
        "http://host/video?user=me&pwd=s3cret",
        "rtmp://host/live/s3cret",
        'rtspsrc location=rtsp://host/a user-pw="a s3cret" ! decodebin',
        "rtsp://host/user=me&password=s3cret&channel=1",
    ],
)
def test_secrets_are_hidden_and_the_host_is_not(address):
    assert ("s3c" in redact(address), "host" in redact(address)) == (False, True)


def test_an_unknown_protocol_is_refused():
    with pytest.raises(WearbuddyError, match="srt:// cannot be read"):
        parse_source("srt://host")
