"""One script, run in process and over HTTP."""

import threading
import zipfile

import numpy as np
import pytest

from support.media import difference, scene
from wearbuddy import Buddy, InputError, NotFound, Settings, WearbuddyError, connect

# Each is a call, its arguments and its named arguments.
MISTAKES = [
    ("ask", [None], {}),
    ("ask", [" "], {}),
    ("ask", ["?" * 1001], {}),
    ("ask", [], {}),
    ("ask", ["What?"], {"on_text": "print"}),
    ("ask", ["What?"], {"stream": True}),
    ("ask", ["Which?"], {"choices": "ab"}),
    ("ask", ["Which?"], {"choices": ["a", " "]}),
    ("observe", ["photo.jpg"], {}),
    ("observe", [None], {}),
    ("observe", [np.zeros((3, 8, 8), np.uint8)], {}),
    ("observe", [np.zeros((0, 8, 3), np.uint8)], {}),
    ("observe", [np.full((8, 8, 3), 200.0)], {}),
    ("observe", [np.full((8, 8), np.nan)], {}),
    ("observe", [scene(0), "soon"], {}),
    ("observe", [scene(0)], {"gaze": (2, 0)}),
    ("observe", [scene(0)], {"gaze": 0.5}),
    ("feedback", ["nobody"], {}),
    ("feedback", [], {"answer": 3}),
    ("teach", [""], {}),
    ("teach", ["mug", "absent.png"], {}),
    ("teach", ["mug", ["a.png"]], {}),
    ("teach", ["mug", "a\0.png"], {}),
    ("teach", ["mug"], {"kind": "pet"}),
    ("teach", ["Ann"], {"kind": "person"}),
    ("history", [0], {}),
    ("image", [12345], {}),
    ("image", [1 << 70], {}),
    ("image", ["first"], {}),
    ("search", [""], {}),
    ("search", ["\ud800"], {}),
    ("search", ["mug"], {"limit": 0}),
    ("search", ["mug", "teatime"], {}),
    ("timeline", ["now", "1 min ago"], {}),
    ("timeline", [float("nan")], {}),
    ("notes", [], {"source": "dreamt"}),
    ("forget", [], {}),
    ("forget", [0], {}),
    ("forget", [0, "now"], {"all": True}),
    ("forget", [], {"all": "no"}),
    ("export", ["/nowhere/memory.zip"], {}),
    ("export", [None], {}),
    ("events", [-1], {}),
    ("bank.show", ["nothing"], {}),
    ("bank.delete", ["nothing"], {}),
    ("bank.edit", ["e99", "words"], {}),
    ("bank.retract", ["../../forget"], {}),
]


def mistakes(buddy):
    errors = []
    for name, arguments, named in MISTAKES:
        owner = buddy.bank if name.startswith("bank.") else buddy
        with pytest.raises(WearbuddyError) as caught:
            getattr(owner, name.removeprefix("bank."))(*arguments, **named)
        errors.append((name, type(caught.value), str(caught.value)))
    return errors


def lasting(answer):
    """All of an answer that does not depend on the clock."""
    evidence = [(each.frame, each.tier, each.box) for each in answer.evidence]
    return answer.id, answer.rephrased, answer.answer.split(" That was")[0], answer.base, evidence, answer.cues


def members(file):
    with zipfile.ZipFile(file) as archive:
        assert archive.testzip() is None
        return {name: archive.read(name) if name.endswith(".jpg") else None for name in archive.namelist()}


def script(buddy, folder):
    folder.mkdir()
    scene(7).save(folder / "mug.png")
    events = buddy.events(timeout=0.5)
    seen = {}

    buddy.observe(scene(1))
    buddy.observe(np.asarray(scene(2)), gaze=(0.9, 0.1))
    pieces = []
    first = buddy.ask("What is this\u2028thing?", on_text=pieces.append)
    assert "".join(pieces) == first.answer
    assert difference(buddy.image(first.evidence[0]), scene(2)) < 8
    buddy.feedback(first.id, answer="A teapot.")
    buddy.ask("What colour was it?")
    buddy.ask("Which is this?", choices=["a mug", "a pot"])
    seen["history"] = [lasting(answer) for answer in buddy.history()]
    seen["newest"] = [answer.id for answer in buddy.history(1)]
    seen["search"] = [(each.source, each.score > -1) for each in buddy.search("mug", "1 min ago", "now", limit=1)]
    seen["timeline"] = {(each.kind, each.tier) for each in buddy.timeline()}
    seen["notes"] = buddy.notes(source="told")

    seen["taught"] = buddy.teach("my mug", folder / "mug.png")
    buddy.bank.edit("e1", "Chipped rim")
    seen["verdict"] = buddy.ask("Is this my mug?").decisive
    buddy.bank.retract("e1")
    seen["subjects"] = buddy.bank.list()
    assert [buddy.bank.show("The Mug")] == seen["subjects"]
    seen["export"] = members(buddy.export(folder / "memory.zip"))
    seen["bank export"] = members(buddy.bank.export(folder / "bank.zip"))
    seen["mistakes"] = mistakes(buddy)
    seen["events"] = [(event.kind, event.text, event.subject) for event in buddy.events(0, timeout=0)]

    buddy.bank.delete("mug")
    seen["forgotten"] = buddy.forget(first.evidence[0].t, "now")
    seen["left"] = [each.frame for each in buddy.search("mug")], buddy.history(), buddy.bank.list()
    seen["all"] = buddy.forget(all=True)
    assert [event.kind for event in buddy.events(0, timeout=0)] == ["feedback", "bank", "forget", "forget"]
    events.close()
    assert list(events) == []

    buddy.close()
    with pytest.raises(InputError, match="closed"):
        buddy.history()
    return seen


def test_the_same_script_gives_the_same_results(serve, tiny_bundle, tmp_path):
    settings = {"fps": 0.05, "summary_seconds": 600}  # so that nothing goes stale, however slow the machine
    with Buddy(Settings(bundle=tiny_bundle.folder, **settings)) as buddy:
        local = script(buddy, tmp_path / "local")
    serve("push", **settings)
    with connect() as buddy:
        remote = script(buddy, tmp_path / "remote")
    for part in local:
        assert remote[part] == local[part], part
    assert [kind for kind, *_ in local["events"]] == "answer feedback answer answer bank bank bank answer bank".split()
    assert (local["forgotten"].frames, local["all"].frames) == (1, 1)
    assert ("bank.show", NotFound) in [(name, kind) for name, kind, _ in local["mistakes"]]


@pytest.mark.parametrize("way", ["in process", "over HTTP"])
def test_a_follower_on_another_thread_hears_each_event_and_ends_with_its_buddy(serve, tiny_settings, way):
    if way == "over HTTP":
        serve("push")
    heard = []
    answered = threading.Event()

    def follow(events):
        for event in events:
            heard.append(event.answer)
            answered.set()

    with connect() if way == "over HTTP" else Buddy(tiny_settings) as buddy:
        follower = threading.Thread(target=follow, args=[buddy.events()], daemon=True)
        follower.start()
        buddy.observe(scene(1))
        answer = buddy.ask("What is this?")
        assert answered.wait(60)
    follower.join(60)
    assert (heard, follower.is_alive()) == ([answer], False)
