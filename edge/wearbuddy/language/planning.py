"""Fills a `Plan` from what the grammar reads in a request."""

import re

from wearbuddy.language.intent import Intent, read_intent
from wearbuddy.language.plan import Plan, PlanKind
from wearbuddy.language.routing import asks_if_correct, read_lesson
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.when import When
from wearbuddy.language.words import content_words
from wearbuddy.records.subjects import Task, bank_name
from wearbuddy.search.query import Thing, Timing

_HANDLING = r"\b(hands?|fingers?|hold\w*|carr(y|ying)|grab\w*|pick\w*|tak(e|ing)|touch\w*|point\w*|us(e|ing))\b"
_WHOLE_RECORDING = r"(?i)\b(clip|video|recording)\b"
_POINTS_BACK = r"(?i)\b(it|mine|they)\b"


def plan_lesson(request: str) -> Plan | None:
    """The plan for "remember this as my mug". It has no name unless the thing is called someone's."""
    lesson = read_lesson(request)
    if lesson is None:
        return None
    is_owned = re.match(r"(?i)(my|our|the) ", lesson)
    return Plan("teach", request, names=(bank_name(lesson),) if is_owned else ())


def plan_task(rephrased: str, task: Task, names: tuple[str, ...]) -> Plan:
    return Plan(
        "identify",
        rephrased,
        names=names,
        task=task,
        whole_recording=bool(re.search(_WHOLE_RECORDING, rephrased)),
        inverted=task == "routine_error" and asks_if_correct(rephrased),
    )


def plan_question(asked: str, rephrased: str, when: When, intent: Intent, taught: tuple[str, ...]) -> Plan:
    """The plan for an ordinary question. `taught` are the subjects that it names and the bank can recognise."""
    return Plan(
        _kind_of(intent, taught),
        rephrased,
        timeless=when.rest,
        thing=Thing(intent.subject, intent.setting, tuple(content_words(intent.setting))),
        timing=Timing(when.period, when.order, when.relation, _event_in(when.event)),
        owned=_is_owned(when.rest, intent.subject),
        handled=Sentence(asked).matches(_HANDLING),
        past_only=intent.scope == "memory",
        presupposed=intent.presupposed,
        checkable=intent.checkable,
        names=taught,
    )


def may_point_back(request: str) -> bool:
    """ "Is that mine?" may lean on an earlier exchange. "Is that my backpack?" names what it means."""
    return bool(re.search(_POINTS_BACK, request))


def _kind_of(intent: Intent, taught: tuple[str, ...]) -> PlanKind:
    if intent.scope == "activity":
        return "recount"
    if intent.scope == "present":
        return "look"
    return "locate" if taught else "recall"


def _event_in(clause: str) -> Thing | None:
    """What would show an event such as "I opened the door"."""
    has_speaker = clause.lower().startswith(("i ", "we "))
    name = read_intent(clause if has_speaker else f"I {clause}").subject
    if not name:
        return None
    return Thing(name, setting=" ".join(clause.split()[1:]), words=tuple(content_words(clause)))


def _is_owned(request: str, thing: str) -> bool:
    if not thing.strip():
        return False
    return Sentence(request).matches(rf"\b(my|our) {re.escape(thing.split()[0].lower())}\b")
