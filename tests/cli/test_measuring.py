from collections import Counter
from itertools import pairwise

import pytest

from support.media import write_scenes
from support.output import records
from wearbuddy import Question
from wearbuddy.understanding.parser import Parser
from wearbuddy_tools.benchmarks.result import of_pairs
from wearbuddy_tools.benchmarks.timetable import GROUPS, plays


def test_the_benchmarks_report_ratios(cli, tiny_bundle, tmp_path):
    write_scenes(tmp_path / "a.mp4", 5)
    (tmp_path / "a.csv").write_text("at,question\n4,What is this?\n3,Where did I see the cup?\n")
    suites = [
        part
        for name in ("latency", "dbscan", "realtime", "scale", "kills", "still", "busy")
        for part in ("--suite", name)
    ]
    flags = "--clips", tmp_path, "--questions", tmp_path / "a.csv", "--hours", 0.1, "--kills", 1, "--each", 1, "--json"
    results = {each["name"]: each for each in records(cli("bench", *suites, *flags, "--bundle", tiny_bundle.folder))}
    assert all(each["ratio"] == pytest.approx(each["peer"] / each["ours"], rel=0.01) for each in results.values())
    assert (results["first_token_present"]["questions"], results["dbscan"]["same_noise"]) == (1, True)
    assert {
        "first_token_where",
        "first_token_recall_with_words",
        "whole_answer_recall",
        "first_token_note",
        "still",
        "busy",
    } <= set(results)
    assert not any(results["kills"]["faults"].values())


def test_the_timetable_fills_every_group_and_never_asks_for_a_memory_before_its_time():
    recall = {"Where did I leave my keys?": 20, "Where did I see the cat?": 40}
    questions = [Question(question=text, at=at) for text, at in (recall | {"What is this?": 5}).items()]
    played = [slots for _, slots in plays({"clip": questions}, {"clip": 60}, 7, Parser())]
    assert Counter(slot.group for slots in played for slot in slots) == dict.fromkeys(GROUPS, 7)
    assert all(slot.at >= recall[slot.question] for slots in played for slot in slots if slot.group.kind != "present")
    assert all(len({slot.question for slot in slots}) == len(slots) for slots in played)
    assert min(later.at - slot.at for slots in played for slot, later in pairwise(slots)) > 9.99


def test_the_timetable_ends_when_a_kind_has_no_questions():
    played = plays({"clip": [Question(question="What is this?", at=1)]}, {"clip": 2}, 2, Parser())
    assert [slot.group.kind for _, slots in played for slot in slots] == ["present"] * 6


def test_a_ratio_is_of_medians_and_its_interval_widens_with_the_spread():
    steady = of_pairs("", [(100 + n, 400 + 4 * n) for n in range(21)], "ms", "").record()
    spread = of_pairs("", [(10 + 10 * n, 440) for n in range(21)], "ms", "").record()
    assert (steady["ratio"], steady["interval"], steady["ours_p90"]) == (4, [4, 4], 118)
    assert spread["interval"][0] < 3.5 < spread["ratio"] == 4 < 5 < spread["interval"][1]
