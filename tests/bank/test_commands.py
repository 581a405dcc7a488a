import json
import zipfile

import pytest

from support.media import scene
from support.output import records
from wearbuddy_tools.demo import sample_photo


@pytest.mark.parametrize("live", [False, True])
def test_teach_edit_retract_export_and_delete(cli, serve, tmp_path, live):
    if live:
        serve("push")
    scene(1).save(good := tmp_path / "good.png")
    (bad := tmp_path / "bad.jpg").write_bytes(b"not a photo")
    (taught,) = records(cli("teach", "my a/b <mug>", good, "--json"))
    assert "bad.jpg" in cli("teach", "other", good, bad).stderr
    assert records(cli("bank", "list", "--json")) == [taught]

    cli("bank", "edit", "e1", "Chipped rim")
    cli("bank", "retract", "e1")
    (entry,) = records(cli("bank", "show", "A/B <mug>", "--json"))[0]["entries"]
    assert (entry["descriptor"], [event["name"] for event in entry["history"]]) == (
        "Chipped rim",
        ["ADD", "REVISE", "RETRACT"],
    )
    cli("bank", "export", tmp_path / "bank.zip")
    assert zipfile.ZipFile(tmp_path / "bank.zip").namelist() == ["bank.jsonl", "bank/-1.jpg"]
    cli("bank", "delete", "a/b <mug>")
    assert "nothing named" in cli("bank", "show", "a/b <mug>").stderr


@pytest.mark.parametrize("regime", ["bank", "descriptors-only", "language", "visual-1"])
def test_all_seven_tasks_are_evaluated(cli, tiny_bundle, video, tmp_path, regime):
    scene(1).save(tmp_path / "a.png")
    photo, clip = {"context": ["a.png"], "query": "a.png"}, {"context": [str(video)], "query": str(video)}
    choice = {"choices": ["tea", "milk"], "answer": "tea"}
    cases = {
        "person_id": photo | {"answer": "yes"},
        "person_relation": photo | choice | {"context": {"Ann": ["a.png"], "Bo": ["a.png"]}},
        "object_id": photo | {"answer": "no"},
        "object_box": photo | {"answer": [0, 0, 1, 1]},
        "routine_error": clip | {"answer": "no"},
        "routine_qa": clip | choice,
        "wearer_id": clip | {"answer": "yes"},
    }
    (tmp_path / "p.json").write_text(
        json.dumps(
            [{"id": task, "task": task, "name": "x", "question": "Is it?"} | case for task, case in cases.items()]
        )
    )
    *rows, last = records(
        cli("eval", "personal", tmp_path / "p.json", "--regime", regime, "--json", "--bundle", tiny_bundle.folder)
    )
    assert [row["id"] for row in rows] == list(last["summary"]["by_task"]) == list(cases)
    assert {rows[1]["answer"], rows[5]["answer"]} <= {"tea", "milk"}
    assert ("stage_1" in last["summary"]) == (regime in ("bank", "descriptors-only"))


def test_the_real_models_know_a_taught_thing_from_another(cli, real_bundle, tmp_path, monkeypatch):
    monkeypatch.setenv("WEARBUDDY_BUNDLE", str(real_bundle.folder))
    cat = sample_photo("chelsea")
    for name, image in {
        "taught": cat,
        "again": cat.rotate(8).crop((30, 20, 420, 280)),
        "other": sample_photo("coffee"),
    }.items():
        image.save(tmp_path / f"{name}.png")
    cli("teach", "my cat", tmp_path / "taught.png")
    verdicts = [
        records(cli("ask", "Is this my cat?", "--image", tmp_path / f"{name}.png", "--json"))[0]["verdict"]
        for name in ("again", "other")
    ]
    assert verdicts == ["yes", "no"]
