import pytest

from wearbuddy.clock import format_time, parse_time
from wearbuddy.errors import InputError


@pytest.mark.parametrize(
    ("written", "seconds"),
    [
        ("40", 40),
        (40.5, 40.5),
        ("40,5", 40.5),
        (" 0:40 ", 40),
        ("00:00:40", 40),
        ("1:05.5", 65.5),
        ("90:00", 5400),
        ("7 s", 7),
    ],
)
def test_times_as_people_write_them(written, seconds):
    assert parse_time(written) == seconds


@pytest.mark.parametrize(
    "written", ["", "-1", -1, "1:75", "1:60:00", "nan", float("inf"), True, "1:2:3:4", "9" * 400, [1]]
)
def test_anything_else_is_refused(written):
    with pytest.raises(InputError, match="not a time"):
        parse_time(written)


@pytest.mark.parametrize(("seconds", "shown"), [(0, "0:00"), (41.13, "0:41.1"), (59.99, "1:00"), (3723, "1:02:03")])
def test_times_are_shown_as_on_a_player(seconds, shown):
    assert format_time(seconds) == shown
