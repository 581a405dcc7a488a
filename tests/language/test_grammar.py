from datetime import datetime

import pytest

from wearbuddy.language import phrasing, reference
from wearbuddy.language.intent import read_intent
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.when import read_when, say_ago

NOW = datetime(2030, 5, 2, 15).timestamp()


@pytest.mark.parametrize(
    ("question", "source", "subject"),
    [
        ("What is this?", "present", ""),
        ("Is this plant healthy?", "present", "plant"),
        ("Where did I leave my reading glasses?", "memory", "reading glasses"),
        ("where's my wallet", "memory", "wallet"),
        ("Have you seen the red umbrella?", "memory", "red umbrella"),
        ("What colour was the bag of flour on the shelf?", "memory", "bag of flour"),
        ("What colour is the kettle?", "either", "kettle"),
        ("What did I do?", "activity", ""),
    ],
)
def test_a_question_says_where_to_look_and_for_what(question, source, subject):
    intent = read_intent(question)
    assert (intent.scope, intent.subject) == (source, subject)


@pytest.mark.parametrize(
    ("words", "inside", "outside"),
    [
        ("ten minutes ago", 600, 60),
        ("half an hour ago", 1800, 3600),
        ("twenty-five seconds ago", 25, 5),
        ("in the last 2 hours", 7000, 7300),
        ("this morning", 5 * 3600, 3600),
        ("yesterday evening", 20 * 3600, 26 * 3600),
        ("at 1:30", 5400, 13.5 * 3600),
    ],
)
def test_words_about_time_become_a_period(words, inside, outside):
    when = read_when(f"What did I see {words}?", NOW)
    assert when.rest == "What did I see?"
    assert [when.period[0] <= NOW - ago <= when.period[1] for ago in (inside, outside)] == [True, False]


@pytest.mark.parametrize(
    "question", ["What time is it?", "Is it raining?", "Is there a lift?", "What is this plant, and does it need sun?"]
)
def test_a_pronoun_that_points_nowhere_is_no_follow_up(question):
    assert reference.find_anaphor(Sentence(question)) is None


@pytest.mark.parametrize(
    ("earlier", "answer", "question", "rewritten"),
    [
        ("What is this?", "A steel wrench.", "Is it heavy?", "Is the steel wrench heavy?"),
        ("Where are my gloves?", "On the bench.", "Are they dry?", "Are my gloves dry?"),
        ("What room is this?", "A garage.", "What was in there?", "What was in the garage?"),
    ],
)
def test_a_follow_up_is_rewritten_with_its_referent(earlier, answer, question, rewritten):
    sentence = Sentence(question)
    referent = reference.referents(earlier, answer)[0]
    assert reference.substitute(sentence, reference.find_anaphor(sentence), referent) == rewritten


def test_an_answer_is_one_short_sentence_to_the_wearer():
    assert "".join(phrasing.to_wearer([" I a", "m holding my cup. It is"], 18)) == "You are holding your cup."
    assert "".join(phrasing.to_wearer(["one two three four"], 2)) == "One two."
    assert [say_ago(seconds) for seconds in (1, 80, 600, 9000)] == [
        "just now",
        "80 seconds ago",
        "10 minutes ago",
        "2 hours ago",
    ]
