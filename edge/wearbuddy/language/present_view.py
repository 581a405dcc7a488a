"""Requests that only the present view can answer, whatever the parser takes them for."""

import re

from wearbuddy.language.parse import Parse
from wearbuddy.language.phrasing import asks_where
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.things import owner_before

_IN_THE_HANDS = (
    r"\b(in|with|by|from|to|of|is|are) my (\w+ )?hands?\b"
    r"|\bwhich hand\b|\b(i am|am i) (\w+ )?(holding|carrying|touching)\b"
)
_AROUND_THE_WEARER = (
    r"\b(on|to|at) (my|our) (left|right)\b"
    r"|\b(opposite|facing|around|beside|behind|near|front of|across from) (me|us)\b"
    r"|\b((next|closer|closest|nearer|nearest) to|(away|f[au]rther|f[au]rthest) from) (me|us)\b"
    r"|^which (one )?is (near|clos|f[au]rth)(er|est)( away)? ,|^(can|do) you see an?y?\b"
)
_WHERE_AM_I = (
    r"^(where|(in )?(which|what) (kind of )?(room|place|shop|store)( of the house)?) am i( in)?\b(?! \w+(ing|ed))"
    r"|^am i (\w+ly )?((in|at|inside) an? (?!meeting|hurry|rush)|(using|looking at|wearing) )"
)
_DESCRIBE_ME = r"^((can|could) you )?(tell|describe|say|explain)( me)? what i am (doing|up to)( right)?( now)? \W$"
_NOT_NOW = r"\b(did|was|were|had|been|seen|leave|put|ago|earlier|tomorrow|tonight)\b|\b(i|have) left\b"
_MAY_BE = ("look", "recall", "fact", "state")


def is_of_the_present_view(parse: Parse) -> bool:
    """ "Where is the stove, on my left or right?" is, though "where is the stove?" is for the memory."""
    if owner_before(parse.thing, parse.request) in ("my", "our") and asks_where(parse.timeless):
        return False  # "where are my keys, are they near me?"
    if any(re.search(r"(?i)\bhand \w", name) for name in (parse.thing, parse.place)):
        return False  # hand cream, hand luggage
    sentence = Sentence(parse.request)
    may_be = parse.kind in _MAY_BE or (parse.kind in ("unsupported", "help") and sentence.matches(r"^am\b|\bsee\b"))
    is_timed = parse.event or sentence.matches(_NOT_NOW) or (parse.time and "now" not in parse.time.lower())
    return may_be and not is_timed and any(map(sentence.matches, (_IN_THE_HANDS, _AROUND_THE_WEARER, _WHERE_AM_I)))


def asks_what_i_am_doing(parse: Parse) -> bool:
    """Put as an order, it is easily taken for a wish for an account of the day, or for small talk."""
    return Sentence(parse.request).matches(_DESCRIBE_ME)
