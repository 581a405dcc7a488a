import os
import re

import pytest

from wearbuddy import Settings, WearbuddyError
from wearbuddy_tools.cli import app
from wearbuddy_tools.commands import options


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("WEARBUDDY_CONFIG", str(tmp_path / "settings.toml"))
    return tmp_path / "settings.toml"


def test_an_argument_beats_a_variable_which_beats_the_file(config, monkeypatch):
    config.write_text("fps = 2\r\nmin_points = 3\r\nthreads = 3\r\n", encoding="utf-8-sig")
    monkeypatch.setenv("WEARBUDDY_MIN_POINTS", "4")
    monkeypatch.setenv("WEARBUDDY_THREADS", "4")
    settings = Settings(threads=5)
    assert (settings.active_seconds, settings.fps, settings.min_points, settings.threads) == (30, 2, 4, 5)


@pytest.mark.parametrize(
    ("text", "cause"), [("fps = 0", "fps"), ("fsp = 1", "fsp"), ("fps =", "line 1"), ("fps = nan", "fps")]
)
def test_a_mistake_is_named(config, text, cause):
    config.write_text(text + "\n")
    with pytest.raises(WearbuddyError, match=cause):
        Settings()


@pytest.mark.parametrize("written", ["history,cues", "history, cues", "history cues", '["history", "cues"]'])
def test_a_list_in_a_variable_is_read_as_people_write_it(monkeypatch, written):
    monkeypatch.setenv("WEARBUDDY_WITHOUT", written)
    assert Settings().without == {"history", "cues"}
    monkeypatch.setenv("WEARBUDDY_WITHOUT", "memory")
    with pytest.raises(WearbuddyError, match="without"):
        Settings()


def test_settings_reach_another_process_as_variables(monkeypatch):
    settings = Settings(without=["cues"], fps=2.5, https=False, bundle="a b", answer_model="7")
    for name, value in settings.as_variables().items():
        monkeypatch.setenv(name, value)
    assert Settings() == settings


def test_flags_before_and_after_a_command_leave_the_environment_alone(video, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(options, "start_logging", lambda _: None)
    (tmp_path / "two.toml").write_text("fps = 2")
    before = dict(os.environ)
    app(["--config", str(tmp_path / "two.toml"), "probe", str(video), "--threads", "1"], standalone_mode=False)
    app(["--fps", "2", "probe", str(video), "--fps", "0.5"], standalone_mode=False)
    app(["probe", str(video)], standalone_mode=False)
    assert re.findall(r"frames: (\d+)", capsys.readouterr().out) == ["40", "10", "20"]
    assert dict(os.environ) == before
