"""Where a question's answer lies, and what to look for there."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from wearbuddy.english import words as w
from wearbuddy.english.reference import points_at_view
from wearbuddy.english.sentence import Phrase, Sentence

# "either": the present view if the thing is in it, else memory. "activity": what the wearer did, not a thing.
Source: TypeAlias = Literal["present", "memory", "either", "activity"]

_ACTIVITY = (
    r"\bwhat (did|was|have) (i|we) (been )?(do|doing|done|up to|get up to)\b(?! with| to)"
    r"|\bwhat (has )?happened\b(?! to)|\bwhere (was i|did i go|have i been)\b|\b(summari[sz]e|summary|recap)\b"
)
_PAST = r"\b(did|was|were|had|saw|seen|left (it|them|my|the)|earlier|remember|ha(ve|s) (i|you|we|anyone))\b"
_SEARCH = (
    r"\bwhere (is|are|can i find|could|might)\b|\bwhere .* (is|are|went) \W*$"
    r"|\b(find|locate|looking for|lost) (my|the)\b"
)
_ADVICE = r"\b(should|would|could|shall|will)\b|\b(how|can|do|may) (\w+ )?(do )?i\b|^why\b"


@dataclass(frozen=True)
class Intent:
    """`subject` is the thing asked about, and `setting` the same with its surroundings. Both may be empty."""

    source: Source
    subject: str = ""
    setting: str = ""
    presupposed: bool = False  # the question has no answer unless the subject was seen

    @property
    def checkable(self) -> bool:
        return bool(self.subject) and w.singular(self.subject.lower()) not in w.SURROUNDINGS


def read_intent(question: str, *, about_the_past: bool = False) -> Intent:
    """`about_the_past` says that words about time, since removed from `question`, pointed there."""
    sentence = Sentence(question)
    main = _main_phrase(sentence)
    subject = sentence.with_complement(main, frozenset(["of"])) if main else ""
    if main and main.owner and main.owner not in w.PEOPLE and main.owner in sentence.text:  # not "Ann's bag"
        subject = main.owner
    setting = sentence.with_complement(main) if main else ""
    named = bool(main and main.concrete)
    if sentence.matches(_ACTIVITY) and (not named or sentence.matches(r"\b(summari[sz]e|summary|recap)\b")):
        return Intent("activity")
    if about_the_past or sentence.matches(_PAST):
        shown = not about_the_past and sentence.matches(r"\b(this|these)\b") and not named
        return Intent("present" if shown else "memory", subject, setting, named)
    pointed = points_at_view(sentence) or any(phrase.determiner in w.DEMONSTRATIVES for phrase in sentence.phrases)
    if named and not pointed and sentence.matches(_SEARCH):
        return Intent("memory", subject, setting, presupposed=True)
    if main and named and not pointed and (main.determiner in w.POSSESSIVES | {"the"}) and not _identifies(sentence):
        return Intent("either", subject, setting, presupposed=not sentence.matches(_ADVICE))
    return Intent("present", subject, setting)


def _identifies(sentence: Sentence) -> bool:
    return sentence.matches(r"^(what|who) (is|are) (that|those)\b")


def _main_phrase(sentence: Sentence) -> Phrase | None:
    """The first thing named or described, else the kind of thing asked for."""
    for phrase in sentence.phrases:
        described = phrase.head in w.STAND_INS and len(phrase.words) > 1
        if (phrase.concrete or described) and not phrase.asked_for:
            return phrase
    return next((phrase for phrase in sentence.phrases if phrase.concrete), None)
