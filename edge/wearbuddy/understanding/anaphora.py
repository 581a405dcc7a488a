"""The words that point back at an earlier exchange, and whether a question has any."""

import re
from typing import NamedTuple

from wearbuddy.language import words
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.words import sounds_of
from wearbuddy.records.requests import Parse
from wearbuddy.understanding.questions import asks_to_identify, owner_before

_PLURAL = frozenset(("they", "them", "their", "those", "these", "ones"))
_PERSONAL = frozenset(("he", "she", "him", "her", "his", "hers"))
_SINGULAR = frozenset(("it", "its"))
_OF_PLACES = frozenset(("there", "room", "place", "spot", "area"))
ONLY_JOINING = frozenset("and but so or what how about was is it that then even just one ones with".split())
_PRONOUNS = frozenset("it its they them their he she him her his".split())
_POINTS_BACK = (
    r"\b(in|on|from|over|under) there\b|\b(did|do|before|after) (that|these|this)\b|\bafterwards\b|\bthen \W$"
)
_WHOLE_INFINITIVE = r"to (?!the|my)\w+ (?!(in|on|at|for|with|by|now|yet)\b|(out|up|off) \W*$)\w"
_NO_LATER_PRONOUN = rf"(?!.*\b({'|'.join(sorted(_PRONOUNS))}|there)\b)"
# An "it" that stands for nothing.
_EMPTY_IT = "|".join(
    (
        # The weather, and clefts: "was it raining?", "where was it that I sat?"
        r"\bit ((was|is) )?(\w+ing|dark|light|sunny|hot|cold|busy|me|that|i|look)\b(?! (in|on|next|under|by|behind)\b)",
        # The time and the way: "what day is it?", "how far is it to the station?"
        r"\btime (is|was) it\b|\b(day|date|month|year) is it\b(?! (due|for|from|on|set)\b)",
        rf"\b(it time (to|for)|(far|long) (is|was) it (to|until|till|since|before)|it been since) {_NO_LATER_PRONOUN}",
        # It holds the place of a clause: "is it safe to freeze bananas?", but not "is it safe to put in the oven?"
        rf"\bit (be )?(ok|okay|safe|legal|normal|possible|wise|too \w+) {_WHOLE_INFINITIVE}",
        rf"\bit (take|took|cost)s? (me |us )?{_NO_LATER_PRONOUN}{_WHOLE_INFINITIVE}",
        rf"\b(it (take|took)s? for (\w+ ){{1,3}}to|it (true that|matter \w+)|(make|made) it to) {_NO_LATER_PRONOUN}",
    )
)


class Anaphor(NamedTuple):
    """The words that point back, such as "it" or "that room". None are there in "what else?"."""

    sounds: tuple[str, ...] = ()

    @classmethod
    def of(cls, follow_up: Parse) -> "Anaphor":
        """Where the parser has marked none, it is "that" with its thing, or else the first pronoun."""
        owner = owner_before(follow_up.thing, follow_up.request) if follow_up.thing else ""
        if follow_up.ref and not (owner in ("that", "those") and follow_up.ref.lower() == owner):
            return cls(tuple(sounds_of(follow_up.ref)))
        if owner in ("that", "those"):
            return cls((owner, *sounds_of(follow_up.thing)))
        place = sounds_of(follow_up.place)
        if place[-2:-1] == ["that"]:  # "in that room"
            return cls(tuple(place[-2:]))
        if asks_if_that_is_mine(follow_up):
            return cls(("that",))
        pronouns = (_SINGULAR | _PERSONAL | _PLURAL) - {"these", "ones"}
        return cls(tuple(sound for sound in sounds_of(follow_up.timeless) if sound in pronouns)[:1])

    @property
    def noun(self) -> str:
        """The "room" of "that room"."""
        last = words.singular(self.sounds[-1]) if len(self.sounds) > 1 else ""
        return last if words.is_content(last) and last not in words.STAND_INS else ""

    @property
    def personal(self) -> bool:
        return self.noun in words.PEOPLE or not _PERSONAL.isdisjoint(self.sounds)

    @property
    def plural(self) -> bool:
        return not _PLURAL.isdisjoint(self.sounds)

    @property
    def of_a_place(self) -> bool:
        return not _OF_PLACES.isdisjoint(self.sounds)

    def agrees_with(self, referent: str) -> bool:
        """Whether grammar lets it mean the referent: "he" needs a person, and "they" a plural."""
        if not referent:
            return False
        sentence = Sentence(referent)
        noun = sentence.phrases[0].words[-1] if sentence.phrases else sentence[len(sentence.words) - 1]
        is_person = words.is_person(noun) or sentence[0] not in words.DETERMINERS
        if self.personal:
            return is_person
        if self.plural:
            return words.is_plural(noun) or " and " in referent
        if not _SINGULAR.isdisjoint(self.sounds):
            return not words.is_plural(noun) and not words.is_person(noun)
        return not (self.sounds == ("that",) and words.is_plural(noun))


def asks_if_that_is_mine(question: Parse) -> bool:
    """Whether it is like "is that one mine?". After an answer, "that" is what the answer showed, not the view."""
    return Sentence(question.timeless).matches(r"\b(is|was) that (\w+ )?mine\b") and not question.thing


def varies_its_base(follow_up: Parse) -> bool:
    """Whether it asks the earlier question again, of another thing, place or time: "and yesterday?"."""
    parts = sounds_of(f"{follow_up.thing} {follow_up.place} {follow_up.time} {follow_up.event}")
    rest = set(sounds_of(follow_up.request)) - set(parts)
    asks_afresh = re.match(r"(?i)(and )?(what|how)(?! about)\b|is\b|was\b", follow_up.timeless)
    return bool(parts) and rest <= ONLY_JOINING | words.DETERMINERS and not asks_afresh


def may_follow(parse: Parse) -> bool:
    """Whether a question has anything that points back."""
    if asks_to_identify(parse.timeless) or (parse.kind == "heard" and Anaphor.of(parse).personal):  # whoever spoke
        return False
    return bool(pointed_noun(parse)) or needs_the_last(parse)


def pointed_noun(parse: Parse) -> str:
    """The "pan" of "that pan I got out", or the "soup" of "the soup I asked about"."""
    sentence = Sentence(parse.request)
    pointed = [phrase for phrase in sentence.things if phrase.determiner in ("that", "those")]
    return pointed[0].head if pointed else Anaphor.of(parse).noun


def needs_the_last(parse: Parse) -> bool:
    """Whether it has a pronoun that nothing in it can stand for, or is only part of a question."""
    is_this_day = parse.time.lower().startswith("this ")  # in "what did I do this morning?", it points at nothing
    sentence = Sentence(parse.request.replace(parse.time, "") if is_this_day else parse.request)
    if sentence.matches(_EMPTY_IT) or (sentence[0] in ("this", "these") and not parse.ref.startswith("it")):
        return False
    if parse.follows or asks_if_that_is_mine(parse) or (parse.kind != "look" and sentence.matches(_POINTS_BACK)):
        return True
    place = next((place for place, word in enumerate(sentence.words) if word in _PRONOUNS), None)
    if place is None or not words.DEMONSTRATIVES.isdisjoint(sentence.words[:place]):
        return False
    before = [thing for thing in sentence.things if thing.end <= place]
    anaphor = Anaphor((sentence[place],))
    # A thing is not next to itself, nor does it have its own top.
    is_another = (
        sentence[place - 1] in words.PREPOSITIONS and "i" not in sentence.words[before[-1].end if before else 0 : place]
    )
    return is_another or not any(anaphor.agrees_with(f"the {thing.words[-1]}") for thing in before)
