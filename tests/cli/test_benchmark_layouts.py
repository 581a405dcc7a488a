import csv
import json

import pyarrow
import pytest
from pyarrow import parquet

from support.output import records
from wearbuddy import WearbuddyError
from wearbuddy_tools.evaluation.datasets import read_cases

COLOURS = ["A. Red.", "B. Blue."]


@pytest.fixture
def read(tmp_path, video):
    def cases(rows, videos=video.parent):
        (tmp_path / "a.json").write_text(json.dumps(rows))
        return read_cases(tmp_path / "a.json", videos)

    return cases


def gist(cases):
    return [(case.question.at, case.question.choices, *case.label.answers, case.label.category) for case in cases]


@pytest.mark.parametrize("prefix", ["", "0a1b2c3d4e5f_"])
def test_buddyvqa_is_asked_at_the_end_of_its_span_and_mutual_links_point_back(read, video, prefix):
    common = {"vid": video.stem, "question": "What?", "answers": ["a", "b"], "category": "Recall"}
    rows = [
        common | {"qid": f"{prefix}12", "timestamp": "[00:08, 00:12]", "correlation": 1},
        common | {"qid": f"{prefix}1", "timestamp": "[00:01, 00:04]", "chained": "12"},
        common | {"qid": f"{prefix}3", "timestamp": "[00:01, 00:15]", "chained": "None"},
    ]
    assert [(c.question.at, c.label.base) for c in read(rows)] == [(12, f"{prefix}1"), (4, None), (15, None)]


@pytest.mark.parametrize(
    ("choices", "answer", "expected"),
    [
        (["A. red", "B. blue"], "B", (("red", "blue"), "blue")),
        (["(A) red", "(B) blue"], "(A) red", (("red", "blue"), "red")),
        (["Row  five", "Row six"], "Row  five", (("Row five", "Row six"), "Row five")),
        (["R. Lee", "K. Lee"], "K. Lee", (("R. Lee", "K. Lee"), "K. Lee")),
        (["A. Lee", "B. Lee"], "B. Lee", (("A. Lee", "B. Lee"), "B. Lee")),
        (["A. A.red", "or pink", "B. B.blue"], "B", (("red, or pink", "blue"), "blue")),
        (["B. blue", "A. red"], "A", (("B. blue", "A. red"), "A. red")),
        (["A. B", "B. A"], "A", (("B", "A"), "B")),
        (["B", "A"], "A", (("B", "A"), "A")),
        ([], "A", ((), "A")),
    ],
)
def test_a_conversations_choices_are_kept_as_written(read, video, choices, answer, expected):
    turns = [{"question": "Which?", "answer": answer, "choices": choices, "start_time": 1, "end_time": 5}]
    rows = [{"video_id": "x", "video_path": f"v/{video.name}", "conversations": turns}]
    assert gist(read(rows)) == [(5, *expected, None)]


def test_a_turn_without_a_time_is_asked_at_the_stated_duration(read, video):
    turns = [
        {"question": "What?", "answer": "A cup", "start_time": 1, "end_time": 5},
        {"question": "Which?", "answer": "B", "choices": ["A. red", "B. blue"]},
    ]
    rows = [{"video_id": "x", "video_path": f"v/{video.name}", "duration": 18, "conversations": turns}]
    assert gist(read(rows)) == [(5, (), "A cup", None), (18, ("red", "blue"), "blue", None)]


def test_an_answer_that_is_no_choice_is_refused(read, video):
    turns = [{"question": "Which?", "answer": "E", "choices": COLOURS}]
    with pytest.raises(WearbuddyError, match="'E' is none of the choices"):
        read([{"video_id": video.stem, "conversations": turns}])


def test_video_mme_is_asked_at_the_end_from_json_or_parquet(read, video, tmp_path):
    row = {"video_id": "001", "duration": "short", "videoID": video.stem, "question_id": "001-1"}
    row |= {"task_type": "Counting Problem", "question": "Which?", "options": COLOURS, "answer": "B"}
    parquet.write_table(pyarrow.Table.from_pylist([row]), tmp_path / "a.parquet")
    assert gist(read([row])) == [(20, ("Red.", "Blue."), "Blue.", "counting problem")]
    assert read_cases(tmp_path / "a.parquet", video.parent) == read([row])


def test_streaming_bench_with_its_inner_lists_and_without_its_proactive_task(read, video, caplog):
    def row(**fields):
        question = {"task_type": "Counting", "question": "Which?", "time_stamp": "00:00:07"} | fields
        return {"time": "[0:00:00 - 0:00:10]", "questions": [question], "video_path": f"./videos/{video.name}"}

    rows = [[row(options=COLOURS, answer="A"), row(options=["2.", "6."], answer="B")], [row(ground_truth_output="3")]]
    rows.append(row(time_stamp="00:7450"))
    assert gist(read(rows)) == [(7, ("Red.", "Blue."), "Red.", "counting"), (7, ("2.", "6."), "6.", "counting")]
    assert "left out: '00:7450' is not a time" in caplog.text


def test_ovo_bench_is_marked_by_the_place_of_the_option_and_runs(read, video, cli, tiny_bundle, tmp_path):
    common = {"id": 0, "video": f"Ego4D/clips/{video.name}"}
    rows = [
        {"task": "EPM", "realtime": 2.5, "question": "Which?", "answer": "azure", "options": ["red", "blue"], "gt": 1},
        {"task": "REC", "activity": "jumping", "test_info": [{"realtime": 3, "count": 1}, {"realtime": 4, "count": 2}]},
        {"task": "SSR", "all_steps": ["stir"], "test_info": [{"realtime": 5, "step": "stir", "type": 1}]},
        {"task": "CRR", "question": "Who comes in?", "answer": "A cat.", "test_info": [{"realtime": 6, "type": 0}]},
    ]
    assert gist(read([common | row for row in rows])) == [
        (2.5, ("red", "blue"), "blue", "epm"),
        (3, (), "1", "rec"),
        (4, (), "2", "rec"),
        (5, ("No", "Yes"), "Yes", "ssr"),
        (6, ("No", "Yes"), "No", "crr"),
    ]
    flags = "--videos", video.parent, "--bundle", tiny_bundle.folder, "--json"
    *answers, _ = records(cli("eval", "qa", tmp_path / "a.json", *flags))
    assert [each["category"] for each in answers] == ["epm", "rec", "rec", "ssr", "crr"]


def test_videos_of_one_name_are_told_apart_by_their_folders(read, tmp_path):
    for folder in ("one", "two"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "7.mp4").touch()
    rows = [{"video": f"{folder}/7.mp4", "realtime": 1, "question": "What?"} for folder in ("two", "one")]
    assert [case.video.parent.name for case in read(rows, tmp_path)] == ["two", "one"]
    with pytest.raises(WearbuddyError, match="no video"):
        read([rows[0] | {"video": "three/7.mp4"}], tmp_path)


@pytest.mark.parametrize("options", ["['A. red', \"B. it's blue\"]", "['A. red'\n \"B. it's blue\"]"])
def test_streaming_benchs_table_with_options_as_python_prints_them(tmp_path, options):
    for sample in ("sample_1", "sample_7"):
        (tmp_path / sample).mkdir()
        (tmp_path / sample / "video.mp4").touch()
    with (tmp_path / "a.csv").open("w") as file:
        names = ["question_id", "question", "time_stamp", "answer", "options"]
        csv.writer(file).writerows([names, ["Counting_sample_7_2", "Which?", "00:00:04", "B", options]])
    (case,) = read_cases(tmp_path / "a.csv", tmp_path)
    assert (case.video.parent.name, *gist([case])) == ("sample_7", (4, ("red", "it's blue"), "it's blue", None))


def test_options_stand_for_choices_in_our_own_records(read, video):
    (case,) = read([{"video": video.stem, "at": 3, "question": "Which?", "options": ["two", "six"]}])
    assert case.question.choices == ("two", "six")
