"""What the page is built on: the state among the events, evidence before words, stepping by time, and a backup."""

import json
import sqlite3
from contextlib import closing

import httpx
import pytest

from support.live import api, show, teach_from_the_view
from support.media import scene
from support.page import record_earlier


def test_a_follower_gets_the_state_only_if_it_asks_and_hears_of_feedback_and_erasures(serve):
    with api(serve("push")) as http:
        show(http, scene(1))
        http.post("/feedback", json={"right": True})
        teach_from_the_view(http, "mug")
        http.delete("/bank/subject", params={"name": "mug"})
        http.post("/pause")
        query = {"after": 0, "timeout": 0.1}
        assert "event: state" not in http.get("/events", params=query).text
        lines = http.get("/events", params=query | {"state": True}).text.splitlines()
    records = [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
    assert records[0]["forgot_at"] > 0
    assert (records[0]["paused"], records[0]["recording"]) == (True, False)
    events = [(each["kind"], each["erased"]) for each in records if "kind" in each]
    assert events == [("feedback", False), ("bank", True), ("pause", False)]


def test_a_stream_begins_with_the_evidence_only_if_that_is_asked_for(serve):
    with api(serve("push")) as http:
        evidence = show(http, scene(1))
        body = {"question": "What colour is this?", "stream": True}
        plain, eager = (http.post("/ask", json=body | {"evidence_first": first}).text for first in (False, True))
    assert "text" in json.loads(plain.splitlines()[0])
    assert json.loads(eager.splitlines()[0])["evidence"][0]["frame"] == evidence["frame"]


def test_frames_are_stepped_through_by_time(serve, tiny_settings, tmp_path):
    start = 1.7e9
    record_earlier(tiny_settings, tmp_path / "home", {start: [0, 1.001, 25, 50, 200], start + 86400: [0]})
    with api(serve("push")) as http:

        def shot(at, **query):
            found = http.get("/shot", params={"at": start + at, **query}).json()
            return found and round(found["wall"] - start, 3)

        assert [shot(at) for at in (-5, 0.6, 130, 1e6)] == [0, 1.001, 200, 86400]
        assert [shot(at, side="after") for at in (0, 1.001, 200, 86400)] == [1.001, 25, 86400, None]
        assert [shot(at, side="before") for at in (0, 1.001, 86400)] == [None, 0, 200]
        assert shot(86000, to=start + 3600) == 200
        assert shot(200, side="after", to=start + 100) is None
        runs = [(each["start"] - start, each["end"] - start) for each in http.get("/recorded").json()]
        assert runs == [(0, 50), (200, 200), (86400, 86400)]
        assert {http.get("/shot", params={"at": at}).status_code for at in ("nan", "inf", "noon", -1)} == {422}


def test_a_downloaded_backup_restores_and_one_that_a_forgetting_overtakes_is_cut_off(serve, cli, tmp_path, monkeypatch):
    service = serve("push")
    with api(service) as http:
        show(http, scene(1))
        service.client.ask("Remember that the gate code is 4417")
        (tmp_path / "all.zip").write_bytes(http.get("/backup").content)
        # A backup that is larger than the sockets' buffers is still under way when its first bytes come.
        # The bulk has a table of its own, since the service may be writing to any of the others.
        with closing(sqlite3.connect(service.home / "memory.sqlite3", timeout=60)) as database, database:
            database.execute("CREATE TABLE ballast AS SELECT randomblob(40000000)")
        with http.stream("GET", "/backup") as download:
            chunks = download.iter_bytes()
            next(chunks)
            service.client.forget_note(service.client.notes(None, None, "told")[0].id)
            with pytest.raises(httpx.RemoteProtocolError):
                list(chunks)
    assert list(service.home.rglob("memory.sqlite3")) == [service.home / "memory.sqlite3"]
    monkeypatch.setenv("WEARBUDDY_HOME", str(tmp_path / "other"))
    assert cli("memory", "restore", tmp_path / "all.zip").returncode == 0
    assert "What is this?" in cli("memory", "history").stdout
