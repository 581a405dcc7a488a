import json

import pytest

from support.chat_server import chat_server, stream
from support.media import scene, write_scenes
from support.output import records
from support.world import opinion
from wearbuddy import WearbuddyError
from wearbuddy.errors import InputError
from wearbuddy_tools.evaluation.datasets import read_cases
from wearbuddy_tools.evaluation.scoring import score
from wearbuddy_tools.evaluation.things import average_precision, read_things_cases
from wearbuddy_tools.evaluation.thresholds import best_split

LABELLED = [
    {"id": "b", "at": 9, "question": "What was it?", "category": "recall", "answers": ["x"], "base": "a"},
    {"id": "a", "at": 2, "question": "What is this?", "category": "recognition", "answers": ["y"]},
]


@pytest.fixture
def evaluate(cli, tiny_bundle, video, tmp_path):
    def run(rows, *flags):
        (tmp_path / "q.json").write_text(json.dumps(rows))
        return cli(
            "eval", "qa", tmp_path / "q.json", "--videos", video, "--bundle", tiny_bundle.folder, "--json", *flags
        )

    return run


def test_labels_change_no_prediction_and_without_them_there_is_no_summary(evaluate):
    *labelled, summary = records(evaluate(LABELLED))
    bare = records(evaluate([{key: row[key] for key in ("id", "at", "question")} for row in LABELLED]))
    assert [(r["id"], r["answer"], r["base"]) for r in labelled] == [(r["id"], r["answer"], r["base"]) for r in bare]
    assert set(summary["summary"]["by_category"]) == {"recall", "recognition"}


def test_a_judge_marks_answers_and_a_second_run_resumes(evaluate, tmp_path):
    asked = []
    with chat_server(lambda body: asked.append(body) or stream('{"correct": "yes", "score": 4}')) as url:
        flags = "--judge", url, "--results", tmp_path / "kept", "--baseline", "spread", "--feedback", "answer"
        first, second = (records(evaluate(LABELLED, *flags)) for _ in range(2))
    assert first == second
    assert (len(asked), first[-1]["summary"]["right"]["count"], first[-1]["summary"]["mean_judged_score"]) == (2, 2, 4)


def cases(tmp_path, video, rows):
    (tmp_path / "a.json").write_text(json.dumps(rows))
    return read_cases(tmp_path / "a.json", video.parent)


@pytest.mark.parametrize(
    ("text", "right"), [("A Mug.", True), ("A mugger.", False), ("A mug or a jar.", False), ("mug " * 26, False)]
)
def test_keywords_must_be_whole_unrejected_and_in_a_short_answer(tmp_path, video, world, text, right):
    (case,) = cases(
        tmp_path, video, [{"video": video.stem, "at": 0, "question": "?", "accept": ["mug"], "reject": ["jar"]}]
    )
    answer = world().see("mug").ask("What is this?").model_copy(update={"answer": text})
    assert score(case, answer, None).right == right


def test_follow_ups_on_the_real_model(cli, real_bundle, tmp_path):
    said = {
        "What is this?": "A bottle of olive oil.",
        "Where did I park the van?": "By the gate.",
        "What is that?": "A fern.",
    }
    history = [{"question": question, "answer": answer} for question, answer in said.items()]
    asked = {"Can I fry eggs in it?": 0, "How often should I water it?": 2, "What time is it?": None}
    (tmp_path / "f.json").write_text(json.dumps([{"history": history, "question": text} for text in asked]))
    found = records(cli("eval", "followups", tmp_path / "f.json", "--json", "--bundle", real_bundle.folder))
    assert [each["base"] for each in found] == list(asked.values())
    assert found[1]["rephrased"] == "How often should I water the fern?"


def test_requests_are_read_from_labelled_lines_plain_lines_and_tables(cli, tiny_bundle, tmp_path):
    def run(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8-sig", newline="")
        return cli("eval", "requests", tmp_path / name, "--bundle", tiny_bundle.folder, "--json")

    *marked, summary = records(run("a.txt", "recall,last | where is my [thing cup]\r\n\r\nnote | thanks\r\n"))
    assert [(each["subject"], each["kind_right"]) for each in marked] == [("cup", True), ("", False)]
    assert summary["summary"]["kind_right"]["share"] == summary["summary"]["answer_kind_right"]["share"] == 0.5
    plain, summary = records(run("b.txt", "where is my cup\n"))
    assert (plain["source"], "kind_right" in summary["summary"]) == ("memory", False)
    assert not records(run("c.jsonl", '{"question": "where is my cup", "want": {"source": ["present"]}}'))[0]["right"]
    assert "d.txt, line 1: recal is not a kind" in run("d.txt", "recal | where is it").stderr


def test_average_precision_counts_what_was_never_found():
    assert average_precision([True, False, True], 2) == pytest.approx((1 + 2 / 3) / 2)
    assert average_precision([False, True], 2) == pytest.approx(0.25)


def test_a_threshold_lies_where_the_errors_cost_least():
    values, labels = [1, 2, 3, 4, 5, 6], [False, True, False, False, True, True]
    assert best_split(values, labels) == 4.5
    assert best_split(values, labels, miss_cost=3) == 1.5
    with pytest.raises(WearbuddyError, match="both kinds"):
        best_split([1, 2], [True, True])


def test_things_are_searched_for_and_thresholds_measured(cli, finding_bundle, video, tmp_path):
    def run(*arguments):
        return records(cli("eval", *arguments, "--bundle", finding_bundle.folder, "--json"))

    def write(name, rows):
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / name

    for number in range(4):
        scene(number).save(tmp_path / f"{number}.png")
    everywhere = {"name": "wall", "box": [0, 0, 1, 1]}
    photos = [{"image": f"{number}.png", "objects": [everywhere]} for number in range(4)]
    *found, summary = run("things", write("photos.jsonl", photos))
    assert [each["image"] for each in found] == [each["image"] for each in photos]
    assert summary["summary"]["mean_average_precision"] == 1

    photos[0]["objects"] = [{"name": "cup", "box": [0, 0, 0.5, 0.5]}]
    asked = [
        {"at": 19, "question": "Where was the cup?"},
        {"at": 19, "question": "Where was the dog?", "category": "absent"},
    ]
    lesson = {"task": "object_id", "name": "cup", "query": "0.png", "question": "Is this my cup?"}
    lessons = [lesson | {"context": context} for context in (["0.png", "1.png"], ["2.png", "3.png"])]
    (measured,) = run(
        *("thresholds", "--questions", write("asked.jsonl", asked), "--videos", video),
        *("--photos", write("photos.jsonl", photos), "--lessons", write("lessons.jsonl", lessons)),
    )
    assert measured["summary"].keys() == {"eps", "novelty", "seen", "lead", "spotted", "same"}
    assert 0 <= measured["summary"]["eps"] <= measured["summary"]["novelty"]


def test_a_box_must_be_of_finite_numbers(tmp_path):
    path = tmp_path / "photos.jsonl"
    path.write_text('{"image": "a.jpg", "objects": [{"name": "cup", "box": [NaN, 0, 1, 1]}]}')
    with pytest.raises(InputError, match=r"line 1: objects\.0\.box\.0: .* finite"):
        read_things_cases(path)


def test_the_ablations_put_every_variant_to_a_server(cli, tiny_bundle, video, tmp_path):
    def knows_it_from_a_recalled_picture(body):
        text = json.dumps(body)
        if "spoken_answer" not in text:
            return stream(json.dumps({"actions": [], "objects": [], "place": ""}))
        return stream(json.dumps(opinion("On the desk." if text.count("data:image") > 1 else "No idea.", "P1")))

    questions = tmp_path / "questions.jsonl"
    questions.write_text(json.dumps({"at": 9, "question": "Where did I leave my mug?", "accept": ["desk"]}))
    with chat_server(knows_it_from_a_recalled_picture) as url:
        arguments = "eval", "ablations", questions, "--video", video, "--server", url, "--bundle", tiny_bundle.folder
        (printed,) = records(cli(*arguments, "--json"))
    rows = printed["summary"]
    assert [row["by_the_host"]["count"] for row in rows.values()] == [1] * 7
    assert (rows["full"]["right"]["count"], rows["without the history"]["change_in_points"]) == (1, 0)
    assert rows["without any memory"]["change_in_points"] == -100
    assert not (tmp_path / "home" / "keys").exists()
    assert "Cannot reach" in cli(*arguments).stderr


def test_a_run_can_count_the_dossiers_that_hold_their_evidence(evaluate):
    row = {"at": 19, "question": "What was I doing five seconds ago?", "category": "recall", "accept": ["x"]}
    rows = [row | {"evidence": [[13, 15]]}, row | {"evidence": [[19.5, 20]]}]
    *answers, summary = records(evaluate(rows, "--check-dossiers"))
    assert [answer["evidence_in_dossier"] for answer in answers] == [True, False]
    assert summary["summary"]["recall_evidence_in_dossier"]["count"] == 1


def test_together_each_video_is_asked_of_a_memory_that_holds_the_others(cli, tiny_bundle, tmp_path):
    # Three seconds in, ten seconds ago was the other video. Its frames are at no time of this one.
    past = {"id": "past", "at": 3, "question": "What was I doing 10 seconds ago?", "category": "recall"}
    rows = [
        past | {"accept": ["x"], "evidence": [[0, 99]]},
        {"id": "never", "at": 12, "question": "Where is my tuba?", "category": "absent"},
        {"id": "now", "at": 14, "question": "What is this?", "category": "recognition", "accept": ["x"]}
        | {"evidence": [[14, 14]]},
    ]
    folder = tmp_path / "days"
    folder.mkdir()
    for name in "ab":
        write_scenes(folder / f"{name}.mp4", 15)
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    *answers, _ = records(cli("eval", "qa", folder, "--together", "--bundle", tiny_bundle.folder, "--json"))
    assert [(each["video"], each["id"], each["evidence_found"]) for each in answers] == [
        (name, id_, id_ == "now") for name in "ab" for id_ in ("past", "now")
    ]
    assert all(each["evidence"] for each in answers)
