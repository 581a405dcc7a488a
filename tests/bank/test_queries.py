import pytest

from wearbuddy.bank.queries import in_words
from wearbuddy_models.prompt import Box


@pytest.mark.parametrize(
    ("box", "words"),
    [
        (Box(0, 0, 0.2, 0.2), "at the top left"),
        (Box(0, 0, 1, 1), "in the middle"),
        (Box(0.8, 0.4, 1, 0.6), "at the right"),
        (Box(1, 1, 1, 1), "at the bottom right"),
    ],
)
def test_a_box_is_placed_by_its_centre(box, words):
    assert in_words(box) == words
