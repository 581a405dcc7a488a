"""Whether one of the wearer's notes takes the place of another. In doubt it does not, and both are kept."""

import re
from typing import Literal, NamedTuple

from wearbuddy.language.words import content_words, expand, is_number, singular

_CHANGE = r"(?i)\b(now|new|changed|moved|switched|swapped|updated|instead|no longer|any ?more|gone (up|down))\b"
_PLACE = r"in|on|at|under|behind|by|inside|outside|next to"
_A_TIME = (
    r"(mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|\d(:\d\d| ?[ap]m)\b|o.clock|\d(st|nd|rd|th)( of|$)|^ ?\d\d?$"
    r"|(janu|febru)ary|april|ju(ne|ly)|august|(septem|octo|novem|decem)ber"
)
_LINK = rf"(?i)\b(?:is|are)\b(?: now)?(?! (?:now )?(?:{_PLACE})\b)|\b(?P<place>{_PLACE})\b"


class _Fact(NamedTuple):
    """ "The spare key is under the mat" has the subject "spare key", and its value is a place."""

    subject: frozenset[str]
    sort: Literal["place", "time", "value", "other"]
    others: frozenset[str]  # words such as "her", which make it someone else's


def topic_of(text: str) -> frozenset[str]:
    """The words that say what a text is about, without figures and endings."""
    telling = (word for word in content_words(re.sub(_CHANGE, "", text)) if not is_number(word))
    return frozenset(re.sub(r"(?<=\w{3})(ing|ed|e)$", "", singular(word)) for word in telling)


def tells_of_a_change(text: str) -> bool:
    return re.search(_CHANGE, text) is not None


def restates(newer: str, older: str) -> bool:
    """For two notes that are known to be alike, as "my bike code is 12" and "my gate code is 34" are too."""
    new = _fact(newer)
    old = _fact(older)
    if new.others != old.others:
        return False
    if topic_of(newer) == topic_of(older):  # only their figures differ
        changed = set(_figures_in(newer)) - set(_figures_in(older))
        return bool(topic_of(newer)) and len(changed) <= 1 and new.subject == old.subject
    if not new.subject or new.sort != old.sort:
        return False
    if tells_of_a_change(newer) and len(new.subject) >= min(len(old.subject), 2) and new.subject <= old.subject:
        return True
    # A thing is in one place, and "the wifi password" has one value. "Nina" may have many allergies and meetings.
    has_one_value = new.sort == "place" or (new.sort == "value" and len(new.subject) > 1)
    return new.subject == old.subject and has_one_value


def _fact(text: str) -> _Fact:
    text = expand(text).lower()
    link = re.search(_LINK, text)
    subject, value = (text[: link.start()], text[link.end() :]) if link else (text, "")
    others = frozenset(re.findall(r"\b(his|her|their)\b", subject))
    if link is None:
        return _Fact(topic_of(text), "other", others)
    # A figure in the subject tells two things apart: "room 12", "room 14".
    named = topic_of(subject).union(_figures_in(subject))
    if re.search(_A_TIME, value):
        return _Fact(named, "time", others)
    if link["place"]:
        return _Fact(named, "place", others)
    return _Fact(named, "other" if re.search(rf"\b({_PLACE}|to|with|of)\b", value) else "value", others)


def _figures_in(text: str) -> list[str]:
    return list(filter(is_number, content_words(text)))


def gives_a_place(text: str) -> bool:
    return _fact(text).sort == "place"
