"""What a clause after "when" says to wait for: a thing in view, or words that are read or heard."""

import re
from typing import Any

from wearbuddy.language import words
from wearbuddy.language.sentence import Sentence
from wearbuddy.records.watches import WatchKind

WHEN = (
    r"(?:when|whenever|if|once|as soon as|the (?:moment|second)|(?:the )?next time|(?:every|each|any) ?time)(?: that)?"
)

_WORDS = r"(?:(?:the|a) (?:words?|name|phrase|text|number) )"
_WRITING = r"(?:signs?|labels?|screens?|boards?|displays?|plates?|posters?|menus?|tags?|anything|something)"
_WE = r"(?:you|we|i)(?: (?:next|ever|can|happen to))?"
_SEES = r"(?:see|spot|find|notice|catch sight of|come across|run into|pass|(?:walk|go|drive) (?:past|by))"
_ARRIVES = (
    r"(?:am|are|get|go|come|arrive|walk|reach|enter|open|stand|sit|step|approach)(?: next| back| down)*"
    r"(?: (?:at|in|to|into|by|near|close to|next to|in front of|through))?"
)
# The first that fits counts. Each has one group, the target.
_CLAUSES: tuple[tuple[WatchKind, str], ...] = (
    ("read", rf".*\b{_WRITING}\b.* (?:says?|saying|reads?|reading|shows?|showing|marked|mentions?) {_WORDS}?(.+)"),
    ("read", rf".*\b{_WRITING} (?:for|to) (.+)"),
    ("read", r".*\bwith (.+) (?:written|printed) on (?:it|them)"),
    ("heard", rf"{_WE} (?:over)?hear(?: \w+ (?:say|mention|call))? {_WORDS}?(.+?)(?: (?:in|on|over) the .+)?"),
    ("heard", rf"(?:\w+ ){{1,3}}(?:says?|mentions?|calls?(?: out)?|announces?|talks? about|brings? up) {_WORDS}?(.+)"),
    ("heard", rf"{_WORDS}?(.+) (?:(?:is|gets) (?:said|mentioned|called|announced)|comes up)\b.*"),
    ("read", rf"{_WE} (?:read {_WORDS}?|{_SEES} {_WORDS})(.+?)(?: (?:on|in) (?:an?|the|any) .+)?"),
    ("read", rf"{_WORDS}(.+?) (?:appears?|shows?|is|comes?)\b.*"),
    ("seen", rf"{_WE} {_SEES} (.+)"),
    ("seen", r"there (?:is|are) (.+)"),
)
_ARRIVAL = rf"(?:i|we) (?:next )?{_ARRIVES} (.+)"
_APPEARING = (
    r"(.+?) (?:(?:is|are|comes?) (?:in|into) (?:view|sight)|appears?|arrives?|comes?|is (?:around|here|back)"
    r"|(?:shows?|turns?|pops?|pulls?) (?:up|in)|(?:walks?|jumps?|gets?|goes) (?:in|on|by|past))\b.*"
)
_OF_THE_PAST_OR_THE_VIEW = r"\b(?:saw|was|were|did|had|last|left|ago|this|these|here|right now|it is)\b"
_FILLER = (
    r"\W*\b(?:please|thanks|thank you|again|next|anywhere|around|nearby|ahead|just|for me|would you|will you"
    r"|ok|okay)\W*$"
)


def read_condition(clause: str, before: str) -> dict[str, Any] | None:
    """Fields of a `Wish`, whose target is empty if nothing is named. "One" or "it" is the first thing `before` it."""
    clause = trimmed(clause)
    if re.search(_OF_THE_PAST_OR_THE_VIEW, clause, re.IGNORECASE) and not re.search(
        r"\b(?:hear|says?|reads?)\b", clause
    ):
        return None
    for kind, pattern in (*_CLAUSES, ("seen", _ARRIVAL), ("seen", _APPEARING)):
        if found := re.fullmatch(pattern, clause, re.IGNORECASE):
            target = trimmed(found[1]).strip("\"'\u201c\u201d\u2018\u2019")
            target = _thing(target, before) if kind == "seen" else target
            return {"kind": kind, "target": target, "on_arrival": pattern == _ARRIVAL}
    return None


def trimmed(text: str) -> str:
    """A request or a clause, without the courtesies and the punctuation at its end."""
    while (shorter := re.sub(_FILLER, "", text, flags=re.IGNORECASE)) != text:
        text = shorter
    return text.strip(" ,.!?")


def _thing(target: str, before: str) -> str:
    if words.content_words(target) and not words.is_vague(target):
        return target
    earlier = [thing for thing in Sentence(before).things if not words.is_vague(" ".join(thing.words))]
    return " ".join([earlier[0].determiner, *earlier[0].words]).strip() if earlier else ""
