"""Fills a `Plan` from a request's `Parse`."""

import re
from dataclasses import replace

from wearbuddy.language import weekdays, words
from wearbuddy.language.details import detail_asked, names_only
from wearbuddy.language.layout import ON_ONE_SIDE, layout_asked, side_meant
from wearbuddy.language.parse import Parse, RequestKind
from wearbuddy.language.periods import ALL_TIME, is_everything, read_period
from wearbuddy.language.phrasing import asks_where, is_yes_or_no
from wearbuddy.language.plan import Plan, PlanKind
from wearbuddy.language.present_view import asks_what_i_am_doing, is_of_the_present_view
from wearbuddy.language.routing import asks_for_the_steps, asks_if_correct, read_lesson
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.spoken import as_written, sounds_of
from wearbuddy.language.stakes import bears_on_safety
from wearbuddy.language.states import read_state
from wearbuddy.language.things import asks_to_identify, event_of, owner_before, place_of, thing_of
from wearbuddy.records.subjects import Task, bank_name
from wearbuddy.search.query import Relation, Thing, Timing

_HANDLING = r"\b(hands?|fingers?|hold\w*|carr(y|ying)|grab\w*|pick\w*|tak(e|ing)|touch\w*|point\w*|us(e|ing))\b"
_POINTING = r"\b(this|these(?! days)|here|in front of me|right now)\b|^(what|who) (is|are) (that|those)\b"
_WAS_IT_SEEN = (
    r"^(did|have) (i|we|you) (ever |already )?(seen?|notice|spot|pass|come across|go to|been (to|in|at))"
    r"( an?| the| any)?( yet| at all)? \W+$"
)
_HOW_MANY = (
    r"^(how many|count( the| these| those)?)"
    r"( (are|were|is|there|here|these|this|can|could|do|did|i|you|we|see|count|have|in front of me|in view"
    rf"|{ON_ONE_SIDE}))*\W*$"
)
_DOING = r"\b(am i|i am)\b"
_ADVICE = r"\b(should|would|could|shall|will)\b|\b(how|can|do|may) (\w+ )?(do )?i\b|^why\b"
_DEFINITE = words.POSSESSIVES | {"the"}
_WHOLE_RECORDING = r"(?i)\b(clip|video|recording)\b"
_READING_OUT = r"\b(says?|said|read\w*|written|writing|printed|text|words)\b"
_TELLING = rf"{_READING_OUT}|saying|tell\w*|told|mention\w*|talk\w*|ask\w*|hear\w*|name|number|much|many"
_ALL_OF_IT = r"\b(all|everything|whole|entire)\b"
# A model would word the answers to these, and it makes figures up.
_LEFT_TO_A_MODEL: dict[PlanKind, PlanKind] = {"look": "read", "recall": "reread"}
_COSTING = r"\b(costs?|prices?|how much for)\b"
_POINTS_BACK = r"(?i)\b(it|mine|they)\b"
_ASKS_IF_RECORDING = (
    r"(are (you|we)|is (the|my|your) camera)( still| currently| even)? (recording|filming|paused|on)"
    r"( me| us| this)?( right now| now| at the moment)?"
)
_TALK_OF_A_DAY = (
    r"\b(?:about|mention(?:ed)?) (?:next |this |the )?"
    rf"((?:{weekdays.ONE}|tomorrow|tonight)(?: (?:morning|afternoon|evening|night))?)$"
)
_TO_DO = r"(?i)\b((remember|forget) to|remind me(?! that))\b"

# How likely its kind must be for a request to be acted on. Below that, the wearer is asked to say it again.
_LEAST_CONFIDENCE = 0.4
_TO_BE_SURE: dict[RequestKind, float] = {"resume": 0.7, "unnote": 0.7, "yes": 0.7, "wrong": 0.6, "teach": 0.6}


def plan_request(parse: Parse, now: float, then: float | None = None, taught: tuple[str, ...] = ()) -> Plan:
    """The plan for any request but the bank's tasks.

    `then` is the time of the evidence for the exchange that it follows up. `taught` are the subjects that it names and
    the bank can recognise.
    """
    if lesson := _plan_lesson(parse):
        return lesson
    if re.fullmatch(_ASKS_IF_RECORDING, " ".join(sounds_of(parse.request))):
        return Plan("status", parse.request)
    if asks_what_i_am_doing(parse):
        parse = replace(parse, kind="look", confidence=1.0, thing="")
    if parse.confidence < _TO_BE_SURE.get(parse.kind, _LEAST_CONFIDENCE):
        return Plan("unclear", parse.request)
    if topical := _plan_a_time_as_a_topic(parse):
        return topical
    timing = _timing(parse, now, then)
    if timing is None:
        return Plan("unclear", parse.request, text=parse.time)
    if parse.kind == "knowledge" and Sentence(parse.request).matches(_COSTING):
        parse = replace(parse, kind="read")
    if is_of_the_present_view(parse) and not taught:
        parse = replace(parse, kind="look")
    if parse.is_question:
        return _plan_question(parse, timing, taught)
    return Plan(
        parse.kind,
        parse.request,
        timeless=as_written(parse.timeless),
        timing=timing,
        text=parse.text or (parse.request if parse.kind == "note" else ""),
        everything=_is_about_everything(parse),
        to_do=bool(re.search(_TO_DO, parse.request)),
        detail=detail_asked(parse.request),
        closed=words.QUESTION_WORDS.isdisjoint(sounds_of(parse.request)),
    )


def plan_task(rephrased: str, task: Task, names: tuple[str, ...]) -> Plan:
    return Plan(
        "identify",
        rephrased,
        names=names,
        task=task,
        whole_recording=bool(re.search(_WHOLE_RECORDING, rephrased)),
        lists_steps=task == "routine_qa" and asks_for_the_steps(rephrased),
        inverted=task == "routine_error" and asks_if_correct(rephrased),
    )


def may_point_back(request: str) -> bool:
    """ "Is that mine?" may lean on an earlier exchange. "Is that my backpack?" names what it means."""
    return bool(re.search(_POINTS_BACK, request))


def _plan_lesson(parse: Parse) -> Plan | None:
    """The plan for "remember this as my mug". It has no name unless the thing is called someone's."""
    lesson = read_lesson(parse.request)
    if lesson is None and parse.kind == "teach" and parse.confidence >= _TO_BE_SURE["teach"]:
        lesson = f"{owner_before(parse.thing, parse.request)} {parse.thing}".strip()
    if lesson is None:
        return None
    is_owned = re.match(r"(?i)(my|our|the) ", lesson)
    return Plan("teach", parse.request, names=(bank_name(lesson),) if is_owned else ())


def _plan_a_time_as_a_topic(parse: Parse) -> Plan | None:
    """ "What did she say about Thursday?" asks for talk of that day, and not for what was said on it."""
    found = re.search(_TALK_OF_A_DAY, " ".join(sounds_of(parse.request))) if parse.kind == "heard" else None
    if found is None:
        return None
    topic = tuple(found[1].split())
    thing = Thing(words=topic)
    return Plan("heard", parse.request, timeless=parse.request, thing=thing, topic=topic, past_only=True)


def _is_about_everything(parse: Parse) -> bool:
    if parse.kind == "forget":
        return is_everything(parse.time) and not parse.event
    return parse.kind == "unnote" and not parse.text and Sentence(parse.request).matches(r"\b(all|every\w*|notes)\b")


def _plan_question(parse: Parse, timing: Timing, taught: tuple[str, ...]) -> Plan:
    sentence = Sentence(parse.timeless)
    detail = None if asks_where(parse.timeless) or parse.kind == "heard" else detail_asked(parse.timeless)
    if detail and parse.thing and parse.kind in ("read", "reread") and names_only(detail, parse.thing):
        parse = replace(parse, thing="")
    thing = thing_of(parse)
    owner = owner_before(parse.thing or thing.name, parse.request)
    state = read_state(parse.state, parse.request) if parse.kind in ("state", "look") else None
    points = (
        sentence.matches(_POINTING)
        or asks_to_identify(parse.timeless)
        or is_of_the_present_view(parse)
        or (parse.kind in ("look", "read") and (owner in words.DEMONSTRATIVES or sentence.matches(_DOING)))
    )
    names_a_thing = bool(thing.name) and not words.is_vague(thing.name)

    kind: PlanKind = parse.kind
    if detail and kind in _LEFT_TO_A_MODEL:
        kind = _LEFT_TO_A_MODEL[kind]
    if kind == "read" and timing.period:
        kind = "reread"
    past_only = kind not in ("look", "fact", "read") or timing.period is not None
    if kind == "look":
        # "The kettle" may have been seen a while ago. "This kettle" is in view.
        is_placed = not _DEFINITE.isdisjoint(sounds_of(parse.place))
        may_be_elsewhere = names_a_thing and (owner in _DEFINITE or is_placed) and not points
        kind = "recall" if may_be_elsewhere or past_only else "look"
    elif kind == "fact" and points:
        kind = "read" if detail else "look"
    elif kind == "state" and state is None:
        kind = "recall"
    if kind == "recall" and _asks_if_it_was_seen(parse):
        kind = "when"
    if kind == "recall" and state:  # "is the oven on", away from the oven
        kind = "state"
    if kind in ("recall", "fact") and taught and not detail:
        kind = "locate"
    if kind in ("look", "read"):
        timing = Timing()
    return Plan(
        kind,
        parse.request,
        timeless=as_written(parse.timeless if timing.bounded or not parse.event else parse.request),
        thing=thing,
        place=place_of(parse) if past_only else None,
        timing=timing,
        state=state,
        owned=owner in ("my", "our"),
        handled=sentence.matches(_HANDLING),
        pointing=points and (kind in ("look", "read") or not thing.name),
        closed=is_yes_or_no(parse.timeless),
        risky=bears_on_safety(parse.timeless),
        where=asks_where(parse.timeless),
        counts=names_a_thing and _asks_how_many(parse),
        side=side_meant(parse.timeless),
        layout=layout_asked(parse.timeless, thing.name),
        past_only=past_only,
        presupposed=names_a_thing
        and kind not in ("look", "read")
        and (past_only or kind == "fact" or (owner in _DEFINITE and not sentence.matches(_ADVICE))),
        checkable=names_a_thing and words.singular(thing.name.lower()) not in words.SURROUNDINGS,
        detail=detail,
        topic=_topic(parse),
        time_words=tuple(words.content_words(parse.time)),
        everything=kind in ("read", "reread") and sentence.matches(_ALL_OF_IT),
        names=taught,
    )


def _topic(parse: Parse) -> tuple[str, ...]:
    """ "What does the menu say?" wants all of it. "What does it say about nuts?" and "what's the password?" do not."""
    said = " ".join(sounds_of(parse.timeless))
    if about := re.search(r"\b(?:says?|said|anything|something|bit|part) (?:about|on the subject of) (.+)", said):
        said = about[1]
    elif parse.kind != "heard" and re.search(_READING_OUT, said) and not detail_asked(said):
        return ()
    return tuple(word for word in words.content_words(said) if not re.fullmatch(_TELLING, word))


def _asks_how_many(parse: Parse) -> bool:
    """ "How many cups are there?" does. With "on the shelf" or "are red", not every cup counts."""
    return bool(parse.thing) and Sentence(parse.timeless.replace(parse.thing, "", 1)).matches(_HOW_MANY)


def _asks_if_it_was_seen(parse: Parse) -> bool:
    """ "Did I see a dog?" is for the record to answer. "Have you seen my keys?" asks where they are."""
    rest = Sentence(parse.timeless.replace(parse.thing, "", 1))
    return bool(parse.thing) and rest.matches(_WAS_IT_SEEN) and not asks_where(parse.timeless)


def _timing(parse: Parse, now: float, then: float | None) -> Timing | None:
    """None if it has words about time that cannot be read."""
    timing = Timing(order=parse.order)
    if parse.order is None and re.search(r"(?i)\bwhat did I just (take|get|grab|pick|pull|fetch)\b", parse.request):
        timing = Timing(order="last")
    if re.fullmatch(r"(?i)(even )?(earlier|later)( on| than that)?", parse.time) and then is not None:
        return replace(timing, relation="after" if "later" in parse.time.lower() else "before", moment=then)
    if parse.time:
        period = read_period(parse.time, now, then)
        if period is None:
            return None
        timing = replace(timing, period=None if period == ALL_TIME else period)
    if not parse.event or (parse.kind == "look" and not parse.time):  # "what should I wear when I go hiking"
        return timing
    if event := event_of(parse.event):
        return replace(timing, relation=_relation(parse.event), event=event)
    return timing if then is None else replace(timing, relation=_relation(parse.event), moment=then)


def _relation(event: str) -> Relation:
    sounds = set(sounds_of(event)[:3])
    if sounds & {"before", "until", "till", "prior"}:
        return "before"
    if sounds & {"after", "since", "once", "afterwards", "following"}:
        return "after"
    return "during"
