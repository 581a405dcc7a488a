"""Where a question's answer lies, and what to look for there."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from wearbuddy.language import words
from wearbuddy.language.reference import points_at_view
from wearbuddy.language.sentence import Phrase, Sentence

# "either": the present view if the thing is in it, else memory. "activity": what the wearer did, not a thing.
Scope: TypeAlias = Literal["present", "memory", "either", "activity"]

_ACTIVITY = (
    r"\bwhat (did|was|have) (i|we) (been )?(do|doing|done|up to|get up to)\b(?! with| to)"
    r"|\bwhat (has )?happened\b(?! to)|\bwhere (was i|did i go|have i been)\b|\b(summari[sz]e|summary|recap)\b"
)
_SUMMARY = r"\b(summari[sz]e|summary|recap)\b"
_PAST = r"\b(did|was|were|had|saw|seen|left (it|them|my|the)|earlier|remember|ha(ve|s) (i|you|we|anyone))\b"
_SEARCH = (
    r"\bwhere (is|are|can i find|could|might)\b|\bwhere .* (is|are|went) \W*$"
    r"|\b(find|locate|looking for|lost) (my|the)\b"
)
_ADVICE = r"\b(should|would|could|shall|will)\b|\b(how|can|do|may) (\w+ )?(do )?i\b|^why\b"


@dataclass(frozen=True)
class Intent:
    """Where to look for a question's answer, and for what.

    `subject` is the thing asked about, and `setting` the same with its surroundings. Both may be empty.
    """

    scope: Scope
    subject: str = ""
    setting: str = ""
    presupposed: bool = False  # the question has no answer unless the subject was seen

    @property
    def checkable(self) -> bool:
        """Whether it is worth checking that the subject was seen. A wall or a floor is always there."""
        return bool(self.subject) and words.singular(self.subject.lower()) not in words.SURROUNDINGS


def read_intent(question: str, *, about_the_past: bool = False) -> Intent:
    """Decides from its grammar whether a question is about the present view or memory, and about what thing.

    `about_the_past` says that words about time, since removed from `question`, pointed to the past.
    """
    sentence = Sentence(question)
    main = _main_phrase(sentence)
    subject = _subject(sentence, main) if main else ""
    setting = sentence.with_complement(main) if main else ""
    names_a_thing = main is not None and main.concrete

    if sentence.matches(_ACTIVITY) and (not names_a_thing or sentence.matches(_SUMMARY)):
        return Intent("activity")

    if about_the_past or sentence.matches(_PAST):
        # "What was this for" is in the past tense, but about something in view.
        in_view = not about_the_past and not names_a_thing and sentence.matches(r"\b(this|these)\b")
        return Intent("present" if in_view else "memory", subject, setting, presupposed=names_a_thing)

    has_demonstrative = any(phrase.determiner in words.DEMONSTRATIVES for phrase in sentence.phrases)
    pointed_at = points_at_view(sentence) or has_demonstrative
    if names_a_thing and not pointed_at:
        if sentence.matches(_SEARCH):
            return Intent("memory", subject, setting, presupposed=True)
        definite = main is not None and main.determiner in words.POSSESSIVES | {"the"}
        if definite and not _identifies(sentence):
            return Intent("either", subject, setting, presupposed=not sentence.matches(_ADVICE))
    return Intent("present", subject, setting)


def _subject(sentence: Sentence, main: Phrase) -> str:
    """The thing that must have been seen: the box for "the box's lid", but the bag for "Ann's bag"."""
    # The owner is in lower case, so a name such as "Ann" is not found in the text.
    owned_by_a_thing = main.owner and main.owner not in words.PEOPLE and main.owner in sentence.text
    if owned_by_a_thing:
        return main.owner
    return sentence.with_complement(main, frozenset(["of"]))


def _identifies(sentence: Sentence) -> bool:
    """Whether the question asks what something is, as "what is that" does."""
    return sentence.matches(r"^(what|who) (is|are) (that|those)\b")


def _main_phrase(sentence: Sentence) -> Phrase | None:
    """The first thing named or described, else the kind of thing asked for."""
    for phrase in sentence.phrases:
        described = phrase.head in words.STAND_INS and len(phrase.words) > 1
        if (phrase.concrete or described) and not phrase.asked_for:
            return phrase
    return next((phrase for phrase in sentence.phrases if phrase.concrete), None)
