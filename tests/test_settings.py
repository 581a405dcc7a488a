import pytest

from wearbuddy import Settings, WearbuddyError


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
