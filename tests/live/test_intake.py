import threading
from contextlib import closing
from types import SimpleNamespace

from support.programs import until
from wearbuddy.clock import uptime
from wearbuddy.memory.store import Store
from wearbuddy.runtime.live.intake import Intake
from wearbuddy.runtime.live.notes import Sample
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer


def test_a_frame_gives_way_to_a_question_for_one_interval_and_is_then_taken(tmp_path):
    observed, stopping = [], threading.Event()
    perceive = SimpleNamespace(ready=True, call=lambda *_: observed.append(uptime()))
    with closing(Store(tmp_path)) as store:
        intake = Intake(Settings(fps=5), store, Timer(), None)
        intake.begin("test", "encoder")
        (thread := threading.Thread(target=intake.run, args=(perceive, stopping))).start()
        with intake.giving_way():
            intake.hear(Sample(0, captured := uptime(), (64, 64)))
            until(lambda: observed)
        stopping.set()
        thread.join()
    assert observed[0] - captured > 0.19
