"""A worker's failure is logged, shown in `status`, and harms no other worker."""

import os
from pathlib import Path

import pytest

from support.live import status_when
from support.media import scene
from wearbuddy import Unavailable, connect

FAULTS = Path(__file__).parents[1] / "support" / "faults"


@pytest.fixture
def faults(tmp_path, monkeypatch):
    (tmp_path / "faults").mkdir()
    monkeypatch.setenv("FAULTS", str(tmp_path / "faults"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(FAULTS), os.environ.get("PYTHONPATH", "")]))
    return tmp_path / "faults"


def restarts(status):
    return {name: process["restarts"] for name, process in status["processes"].items() if process["restarts"]}


def test_a_failing_encoder_is_logged_once_shown_and_restarted(faults, serve, video):
    service = serve(video, "--loop")
    with connect() as buddy:
        events = buddy.events()
        (faults / "encoder-fails").touch()
        assert next(events).text == "Frames are not being stored. The GPU fell off the bus."
        status = status_when(service, restarts)
    assert "fell off the bus" in status["problem"]
    assert "frames in a row" in status["processes"]["perceive"]["failure"]

    (faults / "encoder-fails").unlink()
    status = status_when(service, lambda later: later["frames"] > status["frames"] and not later["problem"])
    assert list(restarts(status)) == ["perceive"]
    assert service.log.read_text().count("fell off the bus") == 1


def test_a_crash_of_perceive_during_a_question_leaves_reason_alone(faults, serve):
    service = serve("push")
    reason = service.pids()["reason"]
    with connect() as buddy:
        buddy.observe(scene(1))
        (faults / "text-encoder-crashes").touch()
        with pytest.raises(Unavailable, match="perceive process stopped"):
            buddy.ask("Where did I see the zebra?")
        (faults / "text-encoder-crashes").unlink()
        buddy.ask("Where did I see the zebra?")
        processes = buddy.status().processes
    assert (processes["reason"].pid, processes["reason"].restarts) == (reason, 0)
    assert "signal 6" in processes["perceive"].failure
    assert "signal 6" in service.log.read_text()


def test_a_chore_that_crashes_its_process_rests_and_the_bank_goes_on(faults, serve, video, tmp_path):
    (faults / "summary-crashes").touch()
    service = serve(video, "--loop", summary_seconds=5, summary_overlap_seconds=0)
    status_when(service, lambda status: "summary note failed" in status["problem"])
    scene(1).save(tmp_path / "mug.png")
    with connect() as buddy:
        assert buddy.teach("mug", tmp_path / "mug.png").active
        (faults / "summary-crashes").unlink()
        status_when(service, lambda status: not status["problem"])
        assert buddy.notes()


def test_a_worker_that_hangs_while_loading_ends_the_start_with_its_name(faults, cli, tiny_bundle, monkeypatch):
    (faults / "loading-hangs").touch()
    monkeypatch.setenv("LOAD_SECONDS", "2")
    result = cli("run", "push", "--port", 0, "--bundle", tiny_bundle.folder)
    assert result.returncode == 1
    assert "process did not load in 2 s" in result.stderr
