import asyncio
import importlib
import time
from contextlib import closing

import numpy as np
import pytest

from support import neon
from support.cameras import next_frames, watching
from support.programs import free_port, until
from wearbuddy import WearbuddyError
from wearbuddy.clock import uptime
from wearbuddy.sources.source import Lull


@pytest.fixture
def phone():
    with closing(neon.Phone()) as made:
        yield made


def apart(first, second):
    """Seconds between two phases of the cycle."""
    return abs((first - second + neon.CYCLE_SECONDS / 2) % neon.CYCLE_SECONDS - neon.CYCLE_SECONDS / 2)


def test_gaze_that_arrives_late_lands_on_its_own_frame_and_all_is_on_our_clock(phone):
    with watching(phone.url, with_sound=True) as given:
        frames = next_frames(given, 60)
    matched = [frame for frame in frames if frame.gaze]
    assert len(matched) > 30
    assert max(apart(frame.gaze[0] * neon.CYCLE_SECONDS, neon.phase_of(frame.load())) for frame in matched) < 0.05
    assert {frame.gaze[1] for frame in matched} == {0.25}
    assert apart(frames[-1].t - uptime() + time.time(), neon.phase_of(frames[-1].load())) < 0.25
    sound = np.concatenate([piece for frame in frames for piece in frame.sound])
    assert len(sound) / 16000 == pytest.approx(3, abs=1.2)
    assert sound.std() > 0.1
    until(lambda: not phone.sessions)


def test_no_frame_is_given_while_the_glasses_are_off(phone):
    phone.worn = False
    with watching(phone.url) as given:
        assert {next(given) for _ in range(30)} - {Lull()} == {Lull("the glasses are not being worn")}
        phone.worn = True
        assert next_frames(given, 1)[0].size == neon.SIZE


def test_each_way_of_failing_is_named(phone):
    with watching(phone.url) as given:
        next_frames(given, 1)
        phone.in_reach = False
        with pytest.raises(WearbuddyError, match="has dropped"):
            list(given)
    phone.in_reach, phone.plugged = True, False
    for address, cause in [(phone.url, "not plugged"), (f"neon://127.0.0.1:{free_port()}", "does not answer")]:
        with watching(address) as given, pytest.raises(WearbuddyError, match=cause):
            next(given)


def test_a_reply_that_comes_as_its_request_is_given_up_is_dropped_without_a_word(capsys):
    from aiortsp.rtsp.connection import RTSPConnection

    importlib.import_module("wearbuddy.sources.neon_link")

    async def reply_too_late():
        connection = RTSPConnection("127.0.0.1", 0)
        connection.active_requests[1] = asyncio.Future()
        connection.active_requests[1].cancel()
        connection.data_received(b"RTSP/1.0 200 OK\r\nCSeq: 1\r\n\r\n")
        return connection.result.done()

    assert not asyncio.run(reply_too_late())
    assert capsys.readouterr().err == ""
