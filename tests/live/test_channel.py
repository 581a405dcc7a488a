import socket
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pytest

from support.programs import until
from wearbuddy.errors import NotFound, Unavailable
from wearbuddy.live.channel import Channel, Lost, Remote
from wearbuddy_models.cancellation import Cancellation, Cancelled


class Served:
    def __init__(self):
        self.other_side = None
        self.started = threading.Event()
        self.stopped = threading.Event()

    def count(self, to, *, on_number):
        for number in range(to):
            on_number(number)
        return "done"

    def wait(self, cancel):
        self.started.set()
        until(lambda: cancel.cancelled)
        self.stopped.set()

    def fail(self, error):
        raise error

    def sleep(self, seconds):
        self.stopped.wait(seconds)

    def ask_back(self, seconds):
        self.other_side.call(Served.sleep, seconds)
        return "answered"


@pytest.fixture
def ends():
    channels = [
        Channel("far", link, Served(), lambda work: threading.Thread(target=work, daemon=True).start())
        for link in socket.socketpair()
    ]
    for channel in channels:
        channel.served.other_side = remote(channel)
        threading.Thread(target=channel.listen, daemon=True).start()
    yield channels
    channels[0].hang_up()


def remote(channel, timeout=60):
    return Remote(partial(channel.call, timeout=timeout))


def test_a_callback_is_heard_in_order_before_the_result(ends):
    heard = []
    assert remote(ends[0]).call(Served.count, 3, on_number=heard.append) == "done"
    assert heard == [0, 1, 2]


def test_cancelling_ends_the_call_on_both_sides(ends):
    cancel = Cancellation()
    threading.Thread(target=lambda: ends[1].served.started.wait(60) and cancel.cancel()).start()
    with pytest.raises(Cancelled):
        remote(ends[0]).call(Served.wait, cancel)
    assert ends[1].served.stopped.wait(60)


@pytest.mark.parametrize(
    ("raised", "received"), [(NotFound("x"), NotFound), (KeyError("x"), Unavailable), (Lost("x"), Unavailable)]
)
def test_only_the_loss_of_this_channel_is_taken_for_one(ends, raised, received):
    with pytest.raises(received) as caught:
        remote(ends[0]).call(Served.fail, raised)
    assert type(caught.value) is received


def test_a_silent_side_is_lost_but_not_while_it_waits_for_this_one(ends):
    assert remote(ends[0], timeout=2).call(Served.ask_back, 3) == "answered"
    with pytest.raises(Lost, match="no reply"):
        remote(ends[0], timeout=0.1).call(Served.sleep, 5)


def test_mypy_checks_the_arguments_and_the_result_of_a_call(tmp_path):
    (tmp_path / "caller.py").write_text(
        """from wearbuddy.live.processes import PERCEIVE, REASON
from wearbuddy.live.workers import Workers
from wearbuddy.perception.perception import Perception, RingSlot

def call(workers: Workers) -> None:
    workers.of(PERCEIVE).remote().call(Perception.observe, 1, 0.5, RingSlot(0), None)
    workers.of(PERCEIVE).remote().call(Perception.observe, 1, "0.5", RingSlot(0), None)
    workers.of(PERCEIVE).remote().call(Perception.embed_phrase, "a mug").upper()
    workers.of(REASON).remote().call(Perception.embed_phrase, "a mug")
"""
    )
    command = [sys.executable, "-m", "mypy", tmp_path / "caller.py"]
    report = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False).stdout
    assert {line.split(":")[1] for line in report.splitlines() if "caller.py" in line} == {"7", "8", "9"}, report
