"""What sort of answer a question wants, and what may be kept of a caption."""

from datetime import datetime

import pytest

from wearbuddy.language.captions import Stay, account_of, borne_out, sentences
from wearbuddy.language.phrasing import admits_doubt, admits_ignorance
from wearbuddy.records.memories import UNCLEAR
from wearbuddy.records.requests import Parse
from wearbuddy.understanding.anaphora import may_follow
from wearbuddy.understanding.answer_sorts import alternatives_in, layout_asked, wanted_by
from wearbuddy.understanding.understand import request_from


@pytest.mark.parametrize(
    ("question", "options"),
    [
        ("Is the door open or shut?", ("open", "shut")),
        ("is it red, green or blue", ("red", "green", "blue")),
        ("Am I in a bakery or in a bank right now?", ("in a bakery", "in a bank")),
        ("Which is bigger, the jar, the tin or the blue box?", ("the jar", "the tin", "the blue box")),
        ("Does it have long or short sleeves?", ("long", "short sleeves")),
        ("Are there two or three?", ("two", "three")),
        ("Is this orange juice or milk?", ("orange juice", "milk")),
        ("is it oat milk or cream", ("oat milk", "cream")),
        ("Is this shirt cotton or wool?", ("cotton", "wool")),
        ("Is that light on or off?", ("on", "off")),
        ("Is it facing left or right?", ("left", "right")),
        ("Does it look red or blue?", ("red", "blue")),
        ("Does this have nuts or eggs?", ()),
        ("What flavour or kind is this?", ()),
        ("Does this contain nuts or milk?", ()),
        ("Is any car or bike coming?", ()),
        ("Where did I leave my keys or my wallet?", ()),
        ("Did I take my pills or not today?", ()),
        ("Is it a jar or something?", ()),
        ("or", ()),
        ("this or?", ()),
    ],
)
def test_alternatives(question, options):
    assert alternatives_in(question) == options


@pytest.mark.parametrize(("opening", "kind"), [("Was the lamp on", "recall"), ("Did I leave the lamp on", "state")])
def test_a_state_at_a_moment_is_looked_for_then_and_not_at_the_last_sighting(opening, kind):
    parse = Parse(
        "state", f"{opening} when I opened the door?", opening, thing="lamp", state="on", event="when I opened the door"
    )
    assert request_from(parse, 1e9).kind == kind


@pytest.mark.parametrize(
    ("question", "want"),
    [
        ("Is it open or not?", "verdict"),
        ("Does this contain nuts or milk?", "verdict"),
        ("Can you see a dog?", "verdict"),
        ("Could you check if it is raining?", "verdict"),
        ("Can you describe this?", "explanation"),
        ("how many steps are there", "number"),
        ("what am I up to", "activity"),
        ("What's this for?", "use"),
        ("what have I got in my left hand", "held"),
        ("What did I take out of the oven?", "held"),
        ("what's the colour of my shirt", "colour"),
        ("Where is the kettle?", "place"),
        ("Where is this mug made?", "phrase"),
        ("What did I take a photo of?", "phrase"),
        ("Why is it smoking?", "explanation"),
        ("What's the purpose of the object in my left hand?", "use"),
        ("What is the thing I'm holding in my left hand made of?", "phrase"),
        ("Is the thing that I am holding in my right hand sharp?", "verdict"),
        ("What is the thing in my hand?", "held"),
    ],
)
def test_what_a_question_wants(parser, question, want):
    assert wanted_by(parser.parse(question, as_question=True)) == want


@pytest.mark.parametrize(
    ("question", "thing"),
    [
        ("Which side of the plate is the fork on?", "plate"),
        ("Which is nearer the door, the cup or the key?", "cup"),
        ("Which is closer to the door, the cup or the key?", "cup"),
        ("Should I turn left or right at the bank?", "bank"),
        ("Does the door open to the left or right?", "door"),
        ("Is the cat going left or right?", "cat"),
        ("Is the closest cup red or blue?", "cup"),
        ("What colour is the nearest door, red or blue?", "door"),
    ],
)
def test_what_boxes_cannot_answer_is_left_to_a_model(question, thing):
    assert layout_asked(question, thing) is None


@pytest.mark.parametrize(
    ("question", "thing", "kind"),
    [
        ("Where is the stove, on my left or right?", "stove", "look"),
        ("Is the cup in my hand empty?", "cup", "look"),
        ("What colour is the chair next to me?", "chair", "look"),
        ("Which room am I in?", "", "look"),
        ("Tell me what I'm up to.", "", "look"),
        ("What was in my hand?", "", "recall"),
        ("Where is my hand cream?", "hand cream", "recall"),
        ("What colour is my hand mixer?", "hand mixer", "recall"),
        ("Where's my left shoe?", "left shoe", "recall"),
        ("Where are my keys, are they near me?", "keys", "recall"),
    ],
)
def test_only_the_present_view_has_the_wearers_hands_and_sides(question, thing, kind):
    wants = "place" if question.startswith("Where") else "phrase"
    assert request_from(Parse("recall", question, question, wants=wants, thing=thing), 1e9).kind == kind


@pytest.mark.parametrize(
    ("question", "deed"),
    [
        ("What did I weigh?", "weigh"),
        ("What did I eat?", "eat"),
        ("What did I drain?", "drain"),
        ("What was I slicing?", "slicing"),
        ("What did I throw away?", "throw away"),
    ],
)
def test_a_question_that_names_only_a_deed_is_searched_for_by_it_and_never_denied(question, deed):
    query = request_from(Parse("recall", question, question, confidence=0.5), 1e9)
    assert (query.kind, query.thing.name, query.thing.is_an_action) == ("recall", deed, True)
    assert (query.checkable, query.presupposed) == (False, False)


@pytest.mark.parametrize(
    ("question", "leans"),
    [
        ("Which shelf was it on?", True),
        ("What colour was the box they came in?", True),
        ("Where did I leave the mug after I washed it?", False),
        ("Where was I when it was raining?", False),
        ("How long did it take me to get down the stairs?", False),
        ("How long did it take for the kettle to boil?", False),
        ("How long has it been since I saw my keys?", False),
        ("How far is it to the station?", False),
        ("Is it time to take my pills?", False),
        ("Does it matter which bin I use?", False),
        ("Would it be ok to freeze bananas?", False),
        ("How long did it take me?", True),
        ("How long did it take to dry out?", True),
        ("How long does it take to cook in the oven?", True),
        ("How long has it been since I saw it?", True),
        ("How far is it from the sink?", True),
        ("What day is it due?", True),
    ],
)
def test_a_pronoun_with_nothing_to_stand_for_points_back(question, leans):
    assert may_follow(Parse("recall", question, question)) == leans


@pytest.mark.parametrize(
    ("reply", "admits"),
    [
        ("I'm sorry, I can't tell.", True),
        ("The image does not show that.", True),
        ("No idea.", True),
        ("Cannot read.", True),
        ("The image is blurry.", True),
        ("A can of beans.", False),
        ("A dark picture frame.", False),
        ("None.", False),
        ("It is a mug, but I cannot read the label.", False),
        ('A card that says "No idea".', False),
    ],
)
def test_a_model_that_cannot_answer_is_noticed(reply, admits):
    assert admits_ignorance(reply) == admits


@pytest.mark.parametrize(
    ("reply", "admits"),
    [
        ("It might be a stove.", True),
        ("A mug, but I cannot read the label.", True),
        ('A card that says "I think of you".', False),
        ("A stove.", False),
    ],
)
def test_a_model_that_only_guesses_is_noticed(reply, admits):
    assert admits_doubt(reply) == admits


@pytest.mark.parametrize(
    ("question", "is_risky"),
    [
        ("Does this contain peanuts?", True),
        ("Are there any nuts in this?", True),
        ("is this dairy-free", True),
        ("What kind of pills are these?", True),
        ("Can I still eat this?", True),
        ("Is it safe to cross?", True),
        ("Is the oven off?", True),
        ("Does this have nuts?", True),
        ("Is this aspirin or ibuprofen?", True),
        ("Is this oven on or off?", True),
        ("Did I turn off the stove?", True),
        ("Is the road clear?", True),
        ("Where is it safe to cross?", True),
        ("When did I take my pills?", True),
        ("When did I last see my pills?", False),
        ("Where did I leave my pills?", False),
        ("Is there milk in the fridge?", False),
        ("Is the iron on the table?", False),
        ("What is in the safe?", False),
        ("What colour is that pillow?", False),
    ],
)
def test_a_question_on_which_a_guess_could_hurt_is_noticed(parser, question, is_risky):
    assert parser.parse(question).risky == is_risky


@pytest.mark.parametrize(
    ("caption", "kept"),
    [
        ("A mug on a table.", "A mug on a table."),
        ("A mug on a table next to a cat.", "A mug on a table."),
        ("A photo of a cat on a table.", ""),
        ("A mug and a pair of scissors.", "A mug."),
    ],
)
def test_a_caption_ends_before_the_first_thing_that_is_not_shown(caption, kept):
    assert borne_out(caption, {"mug", "table", "pair"}.__contains__) == kept


def test_the_lack_of_a_caption_is_no_caption():
    assert sentences(["A mug. A cat.", UNCLEAR]) == ["A mug.", "A cat."]


def test_an_account_is_of_timed_places_and_activities():
    def at(day, hour):
        return datetime(2026, 5, day, hour).timestamp()

    stays = [
        Stay(at(4, 19), "in the kitchen", "washing up", ("A sink.",)),
        Stay(at(5, 8), "", "", ()),
        Stay(at(5, 9), "in a shop", "", ()),
    ]
    assert account_of(stays, at(5, 12)) == (
        "From 19:00 yesterday you were in the kitchen, washing up, and saw a sink. From 09:00 today you were in a shop."
    )
