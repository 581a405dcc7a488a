"""What sort of answer a question wants, which decides how a small model is best asked it."""

import re
from typing import Literal, TypeAlias

from wearbuddy.language.alternatives import alternatives_in
from wearbuddy.language.phrasing import asks_where, is_yes_or_no, wants_explanation
from wearbuddy.language.sentence import Sentence

Want: TypeAlias = Literal[
    "choice", "verdict", "number", "place", "activity", "use", "held", "colour", "explanation", "phrase",
]  # fmt: skip

_TAKING = "take|took|taken|get|got|grab|grabbed|pick|picked|pull|pulled|fetch|fetched"
_PATTERNS: dict[Want, str] = {
    "number": r"\bhow many\b",
    "activity": r"\bwhat (am|was|are|were) (i|we) (\w+ )?(doing|up to)\b|\bwhat (i am|i was|we are) doing\b",
    "use": (
        r"\bwhat is the (use|purpose|function) of\b|\bwhat .*\b(used?( \w+){0,4} for|used to do) \W$"
        r"|\bwhat (is|are) (this|that|it|these|those)( \w+)? for \W$|\bwhat (can|could|do) (i|you|one|people) do with\b"
    ),
    "colour": r"\b(what|which) (is the )?colou?rs?\b",
    "held": (
        r"\bwhat (is|was) (this |that |the )?((thing|object|item) )?(that )?"
        r"(in my (\w+ )?hands?\b|i am (holding|carrying))"
        r"|\bwhat (am|was) i (holding|carrying)\b|\bwhat (do i (hold|have)|have i got) (in|with) my (\w+ )?hands?\b"
        rf"|\bwhat (did|have) i (just )?({_TAKING})( up| out| hold)?( (of|from|off|in|at|with)\b| \W$)"
    ),
}
_AN_ORDER = r"^(can|could|would|will) you\b(?! see an?y?\b|( \w+){1,2} (if|whether)\b)"  # "can you describe it"
_THE_HELD_THING = (
    r"(?i)\b(?:the|this|that|these) (?:thing|object|item)s? (?:that )?"
    r"(?:(?:I am |I'm )?(?:holding|held|carrying)(?: (?:in|with) my (?:\w+ )?hands?)?|in my (?:\w+ )?hands?)\b"
)


def wanted_by(question: str) -> Want:
    if alternatives_in(question):
        return "choice"
    sentence = Sentence(question)
    is_an_order = sentence.matches(_AN_ORDER)
    if is_yes_or_no(re.sub(r"\bor\b", "and", question)) and not is_an_order:  # this "or" offers no choice
        return "verdict"
    for want, pattern in _PATTERNS.items():
        if sentence.matches(pattern):
            return want
    if wants_explanation(question):
        return "explanation"
    return "place" if asks_where(question) else "phrase"


def speaks_of_the_held_thing(question: str) -> bool:
    """Whether it has, once, words such as "the thing in my hand", which leave a model to work out what that is."""
    return len(re.findall(_THE_HELD_THING, question)) == 1 and question.lower().count("hand") <= 1


def naming_the_held_thing(question: str, name: str) -> str:
    return re.sub(_THE_HELD_THING, lambda _: f"the {name}", question)
