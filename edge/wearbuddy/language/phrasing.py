"""Turning a question towards a picture, and what was found into words."""

import re

from wearbuddy.language import words
from wearbuddy.language.plan import Plan
from wearbuddy.language.sentence import Sentence

_SEEING = r"\b(did|have) I (last |first |just )?(see|seen|leave|left|put|spot|notice)\b(?! (down|away|back|out)\b)"
_ORIGIN = r"\bwhere (is|are|was|were) .* (made|from|sold|born|built|grown) \W$"
_PRESENT = {"was": "is", "were": "are", "Was": "Is", "Were": "Are"}
_OPENING_WORDS = 5  # a question word among these makes "can you tell me what ..." an open question
_MAX_SUBJECT_WORDS = 12
_WORDS_PER_THING = 3


def about_the_picture(question: str) -> str:
    """Rewords a question about the past as one about the picture that was found for it.

    A picture has no past: shown one, a small model answers "where is it" better than "where did I see it".
    """
    text = words.expand(question)
    if not is_yes_or_no(text):
        text = re.sub(_SEEING, "is", text, flags=re.IGNORECASE)
    if re.search(r"\bis( first| last)?\W*$", text):
        return "What is the main thing in this picture?"
    return re.sub(r"\b(was|were)\b(?! I\b)", lambda match: _PRESENT.get(match[0], match[0]), text, flags=re.IGNORECASE)


def asks_where(question: str) -> bool:
    """Whether the wearer wants to know where something is or was."""
    sentence = Sentence(question)
    return not sentence.matches(_ORIGIN) and sentence.matches(
        r"^(\w+ , )?(where (is|are|was|were|did|have)|(have|did) (you|i) seen? (my|the|our))\b|\bwhere .* (is|are) \W*$"
    )


def wants_explanation(question: str) -> bool:
    """Whether the question asks for a reason, a description or a text, which a few words cannot give."""
    return Sentence(question).matches(
        r"^(why|describe|explain|tell|read)\b|^how (do|does|can|should|to)\b|\b(say|mean|happening) \W*$|^what should\b"
    )


def is_yes_or_no(question: str) -> bool:
    """Whether "yes" or "no" would answer the question."""
    sentence = Sentence(question)
    opens_with_verb = sentence[0] in words.AUXILIARIES
    offers_choice = "or" in sentence.words
    has_question_word = any(word in words.QUESTION_WORDS for word in sentence.words[:_OPENING_WORDS])
    return opens_with_verb and not offers_choice and not has_question_word


def with_article(noun: str) -> str:
    """ "A knife" or "an apple", but "scissors"."""
    first, *_ = noun.lower().split() or [""]
    if not first or first in words.DETERMINERS or words.is_plural(first):
        return noun
    return f"{'an' if first[0] in 'aeio' else 'a'} {noun}"


def named(plan: Plan) -> str:
    """The thing that is asked about, as it is called in a reply."""
    name = _shortened(plan.thing.name)
    if plan.owned:
        return f"your {name}"
    if plan.thing.is_an_action:
        return f'what looked like "{name}"'
    return name if name[:1].isupper() else f"the {name}"


def not_seen(plan: Plan) -> str:
    """Tells the wearer that the thing is not in memory, or not in the part of it that was asked about."""
    then = _then(plan)
    if not plan.thing.name:
        return f"I have no memory of anything{then}."
    name = _shortened(plan.thing.name)
    if plan.thing.is_an_action:
        return f'I have not seen anything like "{name}"{then}.'
    return f"I have not seen {'your' if plan.owned else 'any'} {name}{then}."


def not_read(plan: Plan) -> str:
    if plan.thing.name:
        return not_seen(plan)
    return f"I have not read {f'any {plan.detail}' if plan.detail else 'anything like that'}{_then(plan)}."


def not_heard(plan: Plan, *, hears: bool) -> str:
    about = named(plan) if plan.thing.name else " ".join(plan.thing.words)
    topic = f" about {about}" if about else ""
    reason = "" if hears else " I do not keep what is said unless the setting `hear` is on."
    return f"I have not heard anything{topic}{_then(plan)}.{reason}"


def _then(plan: Plan) -> str:
    period = plan.timing.period
    if period and not plan.timing.relation:
        return f" {period.said}"
    return " at that time" if plan.timing.bounded else ""


def never_there(event_or_place: str) -> str:
    return f'I have not seen anything like "{_shortened(event_or_place)}", so I cannot tell when that was.'


def quote(text: str) -> str:
    """Words as they were said or written, to end a sentence with."""
    return f'"{text}"' if text.endswith(("!", "?", ".")) else f'"{text}".'


def _shortened(name: str) -> str:
    return " ".join(name.split()[:_MAX_SUBJECT_WORDS])


def main_thing(text: str) -> str:
    """The first thing in a caption, or "". People and words such as "photo" count only if there is nothing else."""
    caption = Sentence(text)
    if not caption.things:
        return ""
    passed_over = words.PEOPLE | words.PICTURE_WORDS | {"close-up"}
    telling = [thing for thing in caption.things if thing.head not in passed_over]
    thing = telling[0] if telling else caption.things[0]
    return " ".join([thing.determiner, *thing.words[-_WORDS_PER_THING:]]).strip()


def how_to_confirm(*, is_hands_free: bool) -> str:
    """It never says the wake phrase itself, which the microphone might take for the wearer's."""
    return "Say yes to confirm, after the wake phrase if you use it." if is_hands_free else "Say yes to confirm."
