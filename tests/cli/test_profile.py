import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support.jetson import jetson, write_files
from support.media import development_file, write_scenes
from support.output import records
from wearbuddy import Settings
from wearbuddy.errors import InputError
from wearbuddy.records.profiles import Accuracy, Memory, TimedRequest
from wearbuddy.runtime.audition_results import Result, Results, Score, results_file
from wearbuddy.runtime.tracing import configuration
from wearbuddy.telemetry.glossary import MODULES, PARTS
from wearbuddy.telemetry.power import parse_tegrastats, summarise_power
from wearbuddy.telemetry.timing import KEPT_SPANS, TimedSpan, Trace
from wearbuddy_tools.profiling.budget import broken_limits, read_budget
from wearbuddy_tools.profiling.comparison import compare
from wearbuddy_tools.profiling.pages import write_comparison, write_profile
from wearbuddy_tools.profiling.report import make_report
from wearbuddy_tools.profiling.wording import conclusions, leading

ROOT = Path(__file__).parents[2]
NANO = "RAM 1/2MB (lfb 8x2MB) CPU [1%@729,off] cpu@50.5C gpu@-256C VDD_IN 5000mW/9000mW VDD_SOC 2000mW/2000mW"
AGX = (
    "RAM 1/2MB tj@40C/70C VDD_GPU_SOC 3000mW/1mW/1mW VIN_SYS_5V0 4000mW/1mW/1mW NC 0mW/0mW VDDQ_VDD2_1V8AO 300mW/300mW"
)


def test_a_total_is_never_added_to_its_parts_and_a_sensor_that_is_off_is_left_out():
    power = summarise_power(parse_tegrastats([NANO, "noise", AGX, "RAM 1/2MB"]))
    assert (power.samples, power.watts, power.max_celsius) == (3, [5, 7], {"cpu": 50.5, "tj": 40})


@pytest.mark.parametrize(
    ("rails", "watts"),
    [
        ("IRAM 0/252kB(lfb 252kB) SWAP 9/99MB POM_5V_IN 4100/1 POM_5V_GPU 1000/1 POM_5V_CPU 1500/1", 4.1),
        ("GPU@39C GPU 600/1 CPU 500/1 SOC 3000/1 CV 0/0 VDDRQ 300/1 SYS5V 3200/1", 7.6),
    ],
)
def test_the_rails_of_the_first_nano_and_of_a_xavier(rails, watts):
    assert summarise_power(parse_tegrastats([f"RAM 1000/4000MB {rails}"])).watts == [watts]


@pytest.mark.parametrize("name", ["orin_nano_jp6", "thor_r38.4"])
def test_real_tegrastats_logs(cli, name):
    log = development_file(f"tegrastats/{name}.lines.txt")
    (report,) = records(cli("profile", "--tegrastats", log, "--json"))
    assert report["power"]["samples"] == len(report["power"]["watts"]) == log.read_text().count("RAM ")


def trace_with(spans, **fields):
    counts = dict.fromkeys(("frames", "dropped", "answers", "answering_seconds"), 0)
    return Trace(**{"spans": spans, "backends": {}, "gauges": {}, "memory_mb": {}} | counts | fields)


def made_up(seed, tower=0.4, answering=1.0, peak_mb=2000, model="large", right=20, slowness=1.0):
    """The report of a run with 15% of noise. Its questions differ a hundredfold from each other."""
    noise = np.random.default_rng(seed).lognormal
    costs = {"vision tower": tower, "index encoder": 0.1, "text encoder": 0.03, "detector": 0.2, "store": 0.004}
    times = [(name, t, slowness * cost * noise(0, 0.15)) for t in range(30) for name, cost in costs.items()]
    latencies = [slowness * answering * ms * noise(0, 0.15) for ms in np.geomspace(30, 3000, 12)]
    requests = [
        TimedRequest(kind="look", is_question=True, start=n, first_word_ms=ms, whole_answer_ms=ms, words=f"<i>{n}</i>")
        for n, ms in enumerate(latencies)
    ]
    trace = trace_with(
        [TimedSpan(name, 1, t, seconds, seconds) for name, t, seconds in times],
        frames=30,
        requests=requests,
        configuration={"machine": "a board", "language model": model},
        memory=Memory(total_mb=900, peak_mb=peak_mb, gpu_mb=None, mb_by_part={"detector": 9}, load_seconds_by_part={}),
        audition=Accuracy(asked=30, right=right),
    )
    return make_report(Settings(), trace, [], 30), trace.spans


def test_a_video_and_the_service_give_profiles_that_agree(cli, serve, tiny_bundle, tmp_path):
    video = write_scenes(tmp_path / "a.mp4", 40)
    root = jetson(tmp_path / "root")
    env = os.environ | {"WEARBUDDY_SYSTEM_ROOT": str(root)}
    kept = Results(small=Score(asked=30, right=11, first_word_ms=1, seconds=1))
    kept.write(results_file(Settings(system_root=root), tiny_bundle))
    (tmp_path / "budget.toml").write_text("peak_mb = 1\nfirst_word_ms = 1e6\n[kinds.look]\nwhole_answer_ms = 0\n")
    flags = "--out", tmp_path / "p", "--budget", tmp_path / "budget.toml"
    played = cli("profile", video, "--bundle", tiny_bundle.folder, *flags, env=env)
    assert played.returncode == 1
    assert re.findall(r"(\S+) is \S+, over", played.stderr) == ["peak_mb", "kinds.look.whole_answer_ms"]
    assert re.match(r"machine +NVIDIA Jetson Orin Nano", played.stdout)
    assert "11 of 30 right" in played.stdout

    report = json.loads((tmp_path / "p/profile.json").read_text())
    modules = {"decode", "resize", "index encoder", "gate", "vision tower", "ring", "dbscan", "store", "filter", "cues"}
    assert set(report["modules"]) >= modules | {"retrieval", "rephrase", "prefill", "generation", "summary", "bank"}
    power = report["power"]
    assert (power["mean_watts"], power["mode"], power["max_celsius"]) == (10, "15W", {"cpu": 50})
    assert report["caches"]["KV picture hits"] > 0
    assert report["bottleneck"].startswith(f"{next(iter(report['modules']))}, on ")
    assert report["configuration"]["language model"] == "smolvlm, Q8_0, on llama.cpp CPU"
    assert report["configuration"]["index encoder"] == "siglip, int8, on CPUExecutionProvider"
    assert report["configuration"]["input"] == "a.mp4, 40 s, 12 requests"
    assert {"look", "recall", "command"} <= set(report["by_kind"])
    assert 0 < report["first_word_ms"] <= report["whole_answer_ms"]
    assert min(report[key] for key in ("tokens_per_second", "prefill_tokens_per_second", "load_seconds")) > 0
    assert report["camera"]["keeps_up"]
    events = json.loads((tmp_path / "p/trace.json").read_text())["traceEvents"]
    assert len(events) == sum(module["count"] for module in report["modules"].values())
    page = (tmp_path / "p/profile.html").read_text()
    assert "http" not in page
    assert 'title="Where did I see the table?">5<' in page
    same = records(cli("profile", "--compare", tmp_path / "p", tmp_path / "p", "--json"))
    assert {row["ratio"] for row in same} <= {1, None}
    assert {row["verdict"] for row in same} == {"same", "untested"}

    client = serve(video.rename(tmp_path / "giveaway.mp4"), "--loop").client
    for words in ("What is this giveaway?", "Remember that my PIN is giveaway 4921", "Where did I see the giveaway?"):
        client.ask(words)
    (live,) = records(cli("profile", "--seconds", 0, "--json", "--out", tmp_path / "live"))
    assert set(live["memory_mb_by_process"]) == {"parent", "capture", "perceive", "reason"}
    assert live["modules"]["index encoder"]["backend"] == "CPUExecutionProvider"
    assert [request["kind"] for request in live["requests"]] == ["look", "note", "recall"]
    assert all(-1 < request["start"] < live["seconds"] + 1 for request in live["requests"])
    assert live["audition"] is None
    for file in (tmp_path / "live").iterdir():
        assert "giveaway" not in file.read_text()
    (watched,) = records(cli("profile", "--seconds", 2, "--json"))
    assert (watched["requests"], watched["first_word_ms"], watched["camera"]["fps"]) == ([], None, 4)

    for each in (report, live):
        rows = each["memory_mb_by_module"]
        assert min(rows.values()) >= 0
        assert sum(rows.values()) == pytest.approx(each["memory_mb"], rel=0.1)
        assert each["memory_mb"] == pytest.approx(sum(each["memory_mb_by_process"].values()), rel=0.05)
        assert each["peak_mb"] >= each["memory_mb"]
    for part in ("vision tower", "index encoder", "text encoder", "language models", "rings"):
        # These models are so small that a few pages of the heap are over a tenth of them.
        assert live["memory_mb_by_module"][part] == pytest.approx(report["memory_mb_by_module"][part], rel=0.1, abs=3)


@pytest.mark.parametrize(("name", "unit"), [("vision-tower", "runs"), ("generation", "tokens"), ("prefill", "tokens")])
def test_one_module_is_timed_alone_after_a_warm_up(cli, tiny_bundle, name, unit):
    (report,) = records(cli("profile", "--module", name, "--seconds", 0, "--bundle", tiny_bundle.folder, "--json"))
    alone = report["alone"]
    assert {module: cost["count"] for module, cost in report["modules"].items()} == {name.replace("-", " "): 10}
    assert (alone["runs"], alone["unit"], alone["warm_up_runs"] > 3) == (10, unit, True)
    assert 0 < alone["ms"]["min"] <= alone["ms"]["p50"] <= alone["ms"]["p99"] <= alone["ms"]["max"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--module", "tower"], "These can: vision tower, index encoder"),
        (["--compare", "missing", "missing"], "Cannot read missing"),
        (["--compare", __file__, __file__], "is not a profile"),
        (["a.mp4", "--compare", "a", "b"], "goes only with"),
        (["--audition"], "need a video"),
    ],
)
def test_bad_input_ends_in_one_message(cli, arguments, message):
    result = cli("profile", *arguments)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_a_profile_names_the_bottleneck_and_counts_overlapping_work_once():
    spans = [TimedSpan("tower", 1, 0, 2, 2), TimedSpan("store", 2, 1, 2, 2), TimedSpan("tower", 1, 7, 1, 1)]
    trace = trace_with(spans, backends={"tower": "TensorRT"})
    assert conclusions(make_report(Settings(), trace, [], stream_seconds=10)) == [
        "Bottleneck: tower, on TensorRT: 60% of all work, in 2 x 1500 ms.",
        "The board could sleep for 60% of the time.",
    ]
    cut = trace.model_copy(update={"spans": spans[:1] * KEPT_SPANS})
    assert make_report(Settings(), cut, [], stream_seconds=10).could_sleep is None


@pytest.mark.parametrize(
    ("encoder", "summary", "dropped", "said"),
    [
        (0.5, 0.2, 0, "keeps up at 1 fps. Frames take 50% of the time, and background work 20%"),
        (0.5, 0.7, 0, "keeps up at 1 fps. Frames take 50% of the time, and background work 70%, which falls behind"),
        (1.2, 0.0, 0, "does NOT keep up at 1 fps. Frames take 120%"),
        (0.5, 0.0, 1, "does NOT keep up at 1 fps, with 1 frame dropped"),
    ],
)
def test_keeping_up_goes_by_the_work_of_frames_and_not_of_answers(encoder, summary, dropped, said):
    costs = {"index encoder": encoder, "summary": summary, "store": 0}
    spans = [TimedSpan(name, 1, t, cost, cost) for t in range(10) for name, cost in costs.items()]
    asked = TimedRequest(kind="look", is_question=True, start=20, first_word_ms=9000, whole_answer_ms=9000)
    spans.append(TimedSpan("prefill", 1, 20.5, 8, 8))
    trace = trace_with(spans, frames=10, dropped=dropped, requests=[asked])
    report = make_report(Settings(), trace, [], 10).model_copy(update={"configuration": {"input": "a"}, "peak_mb": 1})
    assert leading(report)["Camera"].startswith(said)


def test_an_audition_counts_only_for_the_model_that_answers(tiny_bundle):
    language = tiny_bundle.manifest.language
    small, large = (Score(asked=30, right=right, first_word_ms=1, seconds=1) for right in (10, 25))
    chosen = Results(small=small, candidates={language.source.name: Result(identity="", score=large)})
    assert Results().accuracy_of(Settings(), language) is None
    assert Results(small=small).accuracy_of(Settings(), language).right == 10
    assert chosen.accuracy_of(Settings(), language).right == 25
    assert chosen.accuracy_of(Settings(answer_model="other.gguf"), language) is None


def test_the_configuration_has_no_address_key_or_folder(tiny_bundle):
    secret = "http://me:giveaway@127.0.0.1/giveaway"
    settings = Settings(server=secret, webhook=secret, wake_phrase="giveaway", answer_model="/giveaway/m.gguf")
    lines = configuration(settings, tiny_bundle.manifest, {"answer": "llama.cpp GPU", "bank": "llama.cpp GPU"}, "a.mp4")
    assert "giveaway" not in str(lines)
    assert lines["language model"] == "m.gguf, on llama.cpp GPU"
    assert lines["bank model"] == "smolvlm, Q8_0, on llama.cpp GPU"


def test_noise_is_seldom_taken_for_a_change():
    summaries = [compare(made_up(seed)[0], made_up(100 + seed)[0]).summary() for seed in range(20)]
    assert sum("Nothing changed beyond noise." in lines for lines in summaries) >= 18


def test_a_machine_that_was_a_little_slower_is_noise_but_one_that_was_much_slower_is_not():
    before, _ = made_up(1)
    *_, verdict, drift = compare(before, made_up(1, slowness=1.2)[0]).summary()
    assert verdict == "Nothing changed beyond noise."
    assert "the same in both changed by +20%" in drift
    assert compare(before, made_up(1, slowness=1.5)[0]).summary()[0].startswith("Worse: first word")
    assert compare(before, made_up(1, slowness=1.2, answering=1.3)[0]).summary()[0].startswith("Worse: first word")


def test_a_real_change_is_named_in_a_few_lines_and_on_a_page(tmp_path):
    before, _ = made_up(1)
    after, _ = made_up(2, tower=0.3, answering=0.6, peak_mb=1500, model="<b>small", right=8)
    found = compare(before, after)
    verdicts = {change.name: change.verdict for change in found.changes if change.is_real and change.group != "kind"}
    better = dict.fromkeys(("first word", "whole answer", "peak memory", "vision tower"), "better")
    assert verdicts == better | {"audition": "worse"}
    assert found.summary()[0] == "language model: large -> <b>small"
    assert len(found.summary()) <= 5
    within_noise, verdict, *_ = compare(before, made_up(3, peak_mb=2050, right=17)[0]).summary()
    assert within_noise.endswith("peak memory 2000 to 2050 MB (+2%); audition 67 to 57 % right (-15%).")
    assert verdict == "Nothing changed beyond noise."
    few = [each.model_copy(update={"requests": each.requests[:3]}) for each in (before, after)]
    assert "Too little measured to tell: first word, whole answer." in compare(*few).summary()
    write_comparison(tmp_path, found, ["a", "b"])
    write_profile(tmp_path, *made_up(1))
    assert "&lt;b&gt;small" in (tmp_path / "compare.html").read_text()
    assert "<i>" not in (tmp_path / "profile.html").read_text()


def test_a_profile_of_the_last_release_is_still_compared(cli, tmp_path):
    cost = {"count": 17, "p50_ms": 800, "p95_ms": 900, "max_ms": 950, "total_s": 14, "backend": "CPU"}
    old = {
        "hardware": "a laptop",
        "seconds": 30,
        "frames": 30,
        "dropped": 0,
        "answers": 5,
        "overhead": 0,
        "could_sleep": 0.3,
        "bottleneck": "",
        "modules": {"vision tower": cost},
        "caches": {},
        "memory_mb_by_module": {"detector": -170},
        "memory_mb_by_process": {"wearbuddy": 1799},
        "power": summarise_power([]).model_dump(),
    }
    (tmp_path / "old.json").write_text(json.dumps(old))
    write_profile(tmp_path / "new", *made_up(1))
    result = cli("profile", "--compare", tmp_path / "old.json", tmp_path / "new", "--out", tmp_path / "c")
    assert result.returncode == 0
    assert "machine: a laptop -> a board" in result.stdout
    assert "could not be tested: vision tower 800 to " in result.stdout
    assert "detector" not in result.stdout
    assert "not tested" in (tmp_path / "c/compare.html").read_text()


def test_a_budget_names_each_broken_limit_and_each_that_was_not_measured(tmp_path):
    lines = [
        *("peak_mb = 2000", "first_word_ms = 10", "accuracy = 0.7", "dropped = 0", "mean_watts = 15"),
        *('[modules."vision tower"]', "p50_ms = 100", "[modules.detector]", "memory_mb = 10"),
        *("[kinds.recall]", "first_word_ms = 1e9"),
    ]
    (tmp_path / "b.toml").write_text("\r\n".join(lines), encoding="utf-8-sig")
    broken = broken_limits(read_budget(tmp_path / "b.toml"), made_up(1)[0])
    assert [re.sub(r" is [\d.]+,", "", line) for line in broken] == [
        "first_word_ms over its limit of 10",
        "accuracy under its limit of 0.7",
        "mean_watts was not measured in this run, so its limit of 15 is not met",
        "modules.vision tower.p50_ms over its limit of 100",
        "kinds.recall.first_word_ms was not measured in this run, so its limit of 1000000000.0 is not met",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no limits"),
        ("peak_mb: 3", "is not TOML"),
        ("peak_gb = 3", "Did you mean peak_mb"),
        ('peak_mb = "3 GB"', "no quotes or unit"),
        ("peak_mb = nan", "a number from 0 up"),
        ("peak_mb = true", "a number from 0 up"),
        ("accuracy = 60", "a share from 0 to 1"),
        ("kinds = 3", "should be a table"),
        ("[kinds.look]\npeak_mb = 3", "Use one of: first_word_ms"),
        ("[modules.vision_tower]\np50_ms = 3", "Did you mean vision tower"),
    ],
)
def test_a_budget_that_would_guard_nothing_is_refused(tmp_path, text, message):
    (tmp_path / "b.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_budget(tmp_path / "b.toml")


def test_every_module_in_the_source_is_explained():
    spans = (
        r'with \S+\.span\("([^"]+)"',
        r'^ +module = "([^"]+)"',
        r'_(?:phrases|pictures|detections)\.get\([^\n]*?\s"([^"]+)"',
    )
    found = set()
    parts = set()
    for path in (ROOT / "edge").rglob("*.py"):
        text = path.read_text()
        has_a_sense = path.parent.name == "senses" or "    can_wait = " in text
        patterns = (*spans, r'^ +name = "([^"]+)"') if has_a_sense else spans
        found |= {name for pattern in patterns for name in re.findall(pattern, text, re.MULTILINE)}
        parts |= set(re.findall(r'\.footprint\("([^"]+)"', text))
    assert found == set(MODULES)
    assert parts <= set(MODULES | PARTS)


def test_spans_are_nvtx_ranges_where_that_is_installed(tmp_path):
    stand_in = """
from contextlib import contextmanager

@contextmanager
def annotate(message, domain):
    print("push", domain, message)
    yield
    print("pop")
"""
    script = "from wearbuddy.telemetry.timing import Timer\nt = Timer()\nwith t.span('a'), t.span('b'): pass"
    write_files(tmp_path, {"nvtx.py": stand_in})
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.splitlines() == ["push wearbuddy a", "push wearbuddy b", "pop", "pop"]
