"""The service under stalls, and its promises about pausing, forgetting and keeping."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from support.live import all_bytes, api, at_home, jpeg, show, status_when
from support.programs import until
from support.world import view
from wearbuddy import Settings
from wearbuddy.api.client import Client
from wearbuddy.live import access
from wearbuddy.store.notes import NewNote
from wearbuddy.store.spans import StreamSpan
from wearbuddy.store.store import Store
from wearbuddy.web.server import MAX_CONNECTIONS, _listen


def connection(service):
    address = urlsplit(access.service_url(service.home))
    return socket.create_connection((address.hostname, address.port), timeout=60)


def half_sent(service, path, body):
    """A request that lacks its last byte."""
    link = connection(service)
    headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {access.token(service.home)}\r\nContent-Length: {len(body)}"
    link.sendall(f"POST {path} HTTP/1.1\r\n{headers}\r\nContent-Type: application/json\r\n\r\n".encode() + body[:-1])
    service.client.status()  # by which time the service has seen it begin
    return link


def test_stalled_connections_block_nothing_and_are_closed(serve):
    service = serve("push")
    with ExitStack() as stack, api(service) as http:
        stalled = [stack.enter_context(half_sent(service, "/frames", jpeg(view("mug")))) for _ in range(5)]
        idle = [stack.enter_context(connection(service)) for _ in range(MAX_CONNECTIONS + 20)]
        assert http.post("/frames?keep=true", content=jpeg(view("door"))).json() == {"sampled": True}
        assert http.post("/pause").json()["paused"]
        assert all(link.recv(99).startswith(b"HTTP/1.1 408") for link in stalled)
        assert idle[-1].recv(1) == b""


@pytest.mark.parametrize("path", ["/frames", "/frames?keep=true"])
def test_an_upload_that_began_before_a_forgetting_or_in_a_pause_is_not_stored(serve, path):
    service = serve("push")
    body = jpeg(view("cat"))
    with half_sent(service, path, body) as link:
        service.client.forget(None, None, everything=True)
        link.sendall(body[-1:])
        assert b"true" not in link.recv(9999)
    service.client.set_paused(True)
    with half_sent(service, path, body) as link:
        service.client.set_paused(False)
        link.sendall(body[-1:])
        assert b"true" not in link.recv(9999)
    with api(service) as http:
        show(http, view("door"))
    assert service.client.status().frames == 1


def test_a_pause_is_saved_with_no_service_and_holds_from_its_start(serve, cli, video):
    assert "start paused" in cli("pause").stdout
    service = serve(video, "--loop")
    assert (service.client.status().paused, service.client.status().frames) == (True, 0)
    assert cli("resume").returncode == 0
    status_when(service, lambda status: status["frames"] and status["days_held"] and status["days_that_fit"])


def test_healthz_fails_while_frames_cannot_be_stored_and_damage_shows_in_status(serve, video):
    service = serve(video, "--loop")
    segments = service.home / "segments"
    with api(service) as http:
        until(lambda: http.get("/healthz").status_code == 200)
        segments.rename(service.home / "elsewhere")
        until(lambda: http.get("/healthz").status_code == 503)
        segments.mkdir()
        until(lambda: http.get("/healthz").status_code == 200)
    status_when(service, lambda status: "memory check" in status["problem"])


def test_import_and_backup_work_beside_the_service(serve, cli, video, tmp_path):
    service = serve(video, "--loop")
    added = [json.loads(cli("memory", "import", video, "--json").stdout)["added"] for _ in range(2)]
    assert added == [20, 0]
    frames = json.loads(cli("memory", "backup", tmp_path / "all.zip", "--json").stdout)["frames"]
    assert frames > 20
    cli("memory", "restore", tmp_path / "all.zip", env=at_home(tmp_path / "other"))
    found = json.loads(cli("memory", "check", "--json", env=at_home(tmp_path / "other")).stdout)
    assert (found["frames"], found["lost"], found["problems"]) == (frames, [], [])
    status_when(service, lambda status: status["recording"])


def test_the_timeline_pages(serve, tmp_path, monkeypatch):
    monkeypatch.setattr("wearbuddy.api.client._STRETCHES_AT_ONCE", 500)
    with closing(Store(tmp_path / "home", durable=False)) as store:
        recording = store.recordings.begin("camera", 1e9, "encoder")
        for t in range(1200):
            store.notes.add(NewNote("summary", StreamSpan(recording, t // 3, t), str(t), level="window"))
    service = serve("push")
    with api(service) as http:
        first = http.get("/timeline")
        second = http.get(first.links["next"]["url"])
    assert [len(page.json()) for page in (first, second)] == [501, 501]
    with closing(Client.local(service.home)) as client:
        assert sorted(int(each.text) for each in client.timeline(None, None)) == list(range(1200))


def test_hanging_up_cancels_a_plain_question(serve):
    service = serve("push")
    with api(service) as http:
        show(http, view("mug"))
    reasoner = service.client.status().processes["reason"].pid
    body = json.dumps({"question": "What is this zebracorn?"}).encode()
    os.kill(reasoner, signal.SIGSTOP)
    try:
        for _ in range(2):  # one is being answered, and one waits
            link = half_sent(service, "/ask", body)
            link.sendall(body[-1:])
            service.client.status()
            link.close()
        service.client.status()
    finally:
        os.kill(reasoner, signal.SIGCONT)
    service.client.ask("What is this?")
    assert [past.question for past in service.client.history()] == ["What is this?"] * 2


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL])
def test_a_temporary_memory_is_under_the_home_and_does_not_outlast_the_next_start(tiny_bundle, video, tmp_path, ending):
    home = Settings().home
    questions = tmp_path / "questions.jsonl"
    questions.write_text('{"at": 19, "question": "What is this?"}')
    command = ["--bundle", tiny_bundle.folder, "replay", video, "--questions", questions, "--realtime"]
    with subprocess.Popen([sys.executable, "-m", "wearbuddy_tools", *command]) as replay:
        until(lambda: list(home.rglob("*.jpegs")))
        Store(home).close()
        assert list(home.rglob("*.jpegs"))
        replay.send_signal(ending)
    if ending == signal.SIGKILL:
        Store(home).close()
    assert b"JFIF" not in all_bytes(home)


def test_a_reply_is_not_held_back_until_its_headers_are_acknowledged():
    with _listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
