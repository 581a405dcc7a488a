"""Makes a `Query` of a question's `Parse`: what to look for, when, and whether only the present view can answer."""

import re
from dataclasses import replace

from wearbuddy.language import weekdays, words
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.words import as_written, sounds_of
from wearbuddy.records.requests import Parse
from wearbuddy.search.sighting import Relation, Thing, Timing
from wearbuddy.understanding.answer_sorts import (
    ON_ONE_SIDE,
    is_yes_or_no,
    layout_asked,
    side_meant,
    wanted_by,
)
from wearbuddy.understanding.details import CODES, detail_asked, names_only
from wearbuddy.understanding.labels import LabelCheck, names_an_allergen
from wearbuddy.understanding.periods import ALL_TIME, read_period
from wearbuddy.understanding.requests import Query, SpokenKind
from wearbuddy.understanding.states import names_a_state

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
_WHERE_IT_BELONGS = r"\b(should|needs? to|can i (put|keep|store|throw))\b"
_DEFINITE = words.POSSESSIVES | {"the"}
_READING_OUT = r"\b(says?|said|read\w*|written|writing|printed|text|words)\b"
_TELLING = rf"{_READING_OUT}|saying|tell\w*|told|mention\w*|talk\w*|ask\w*|hear\w*|name|number|much|many"
_ALL_OF_IT = r"\b(all|everything|whole|entire)\b"
# A model would word the answers to these, and it makes figures up.
_LEFT_TO_A_MODEL: dict[SpokenKind, SpokenKind] = {"look": "read", "recall": "reread"}
_TALK_OF_A_DAY = (
    r"\b(?:about|mention(?:ed)?) (?:next |this |the )?"
    rf"((?:{weekdays.ONE}|tomorrow|tonight)(?: (?:morning|afternoon|evening|night))?)$"
)
_ABOUT_ACTIONS = ("when", "duration", "count")
_OPENS_AN_EVENT = (
    r"(?i)^(?:just |right |straight )?"
    r"(?:before(?:hand)?|after(?:wards?)?|when|while|whilst|since|once|during|until|as)\b\s*"
)
_WHAT_WAS_TAKEN = (
    r"(?i)\bwhat (?:did I (?:just )?(?:take|get|grab|pick|pull|fetch)|was I (?:holding|carrying))"
    r"(?: up| out(?! of))?( (?:out of|from|off|in|at) .+?)?\W*$"
)
_ONLY_SEEING = r"\b(see|seen|saw|spot|notice|look(ed|ing)?|in view|visible)\b"

_IN_THE_HANDS = (
    r"\b(in|with|by|from|to|of|is|are) my (\w+ )?hands?\b"
    r"|\bwhich hand\b|\b(i am|am i) (\w+ )?(holding|carrying|touching)\b"
)
_AROUND_THE_WEARER = (
    r"\b(on|to|at) (my|our) (left|right)\b|^(what|who) (is|are) .*\b(on|to|at) the (far )?(left|right) \W*$"
    r"|\b(opposite|facing|around|beside|behind|near|front of|across from) (me|us)\b"
    r"|\b((next|closer|closest|nearer|nearest) to|(away|f[au]rther|f[au]rthest) from) (me|us)\b"
    r"|^which (one )?is (near|clos|f[au]rth)(er|est)( away)? ,|^(can|do) you see an?y?\b"
)
_WHERE_AM_I = (
    r"^(where|(in )?(which|what) (kind of )?(room|place|shop|store)( of the house)?) am i( in)?\b(?! \w+(ing|ed))"
    r"|^(which|what) (room|place) is this\b"
    r"|^am i (\w+ly )?((in|at|inside) an? (?!meeting|hurry|rush)|(using|looking at|wearing) )"
)
_DESCRIBE_ME = r"^((can|could) you )?(tell|describe|say|explain)( me)? what i am (doing|up to)( right)?( now)? \W$"
_NOT_NOW = r"\b(did|was|were|had|been|seen|leave|put|ago|earlier|tomorrow|tonight)\b|\b(i|have) left\b"
_MAY_BE = ("look", "recall", "fact", "state")


def about_a_label(parse: Parse, check: LabelCheck) -> Query:
    """It is about the view, unless it names a thing that is not in it."""
    name = "" if names_an_allergen(parse.thing) and check.of == "allergen" else parse.thing
    name = name or ("" if check.of == "date" else _noun_in(parse.place))
    points = not name or words.is_vague(name) or owner_before(name, parse.request) not in _DEFINITE
    return Query(
        "read",
        parse.request,
        as_written(parse.timeless),
        thing=Thing() if points else Thing(name, name, tuple(words.content_words(name))),
        pointing=points and not parse.follows,
        risky=True,
        checkable=not points,
        detail=check.of,
        label=check,
    )


def with_a_time_as_its_topic(parse: Parse) -> Query | None:
    """ "What did she say about Thursday?" asks for talk of that day, and not for what was said on it."""
    found = re.search(_TALK_OF_A_DAY, " ".join(sounds_of(parse.request))) if parse.kind == "heard" else None
    if found is None:
        return None
    topic = tuple(found[1].split())
    thing = Thing(words=topic)
    return Query("heard", parse.request, timeless=parse.request, thing=thing, topic=topic, past_only=True)


def query_from(parse: Parse, timing: Timing, taught: tuple[str, ...]) -> Query:
    sentence = Sentence(parse.timeless)
    if parse.wants == "place" and sentence.matches(_WHERE_IT_BELONGS):  # that is advice, and no frame shows it
        parse = replace(parse, wants="phrase")
    if parse.wants == "colour" and parse.kind in ("heard", "reread"):  # which is seen, and seldom said or written
        parse = replace(parse, kind="recall")
    detail = None if parse.wants == "place" or parse.kind == "heard" else detail_asked(parse.timeless)
    if detail and parse.thing and parse.kind in ("read", "reread") and names_only(detail, parse.thing):
        parse = replace(parse, thing="")
    thing = thing_of(parse)
    owner = owner_before(parse.thing or thing.name, parse.request)
    # "Was the TV on when I came in?" is about that moment, and not about how the TV was left.
    is_of_a_moment = timing.relation == "during" and sentence[0] in ("was", "were")
    state = parse.kind in ("state", "look") and not is_of_a_moment and names_a_state(parse.state)
    points = (
        sentence.matches(_POINTING)
        or asks_to_identify(parse.timeless)
        or is_of_the_present_view(parse)
        or (parse.kind in ("look", "read") and (owner in words.DEMONSTRATIVES or sentence.matches(_DOING)))
    )
    names_a_thing = bool(thing.name) and not words.is_vague(thing.name)

    kind: SpokenKind = parse.kind
    if detail and kind in _LEFT_TO_A_MODEL:
        kind = _LEFT_TO_A_MODEL[kind]
    if kind == "recall" and parse.wants == "phrase" and not CODES.isdisjoint(thing.words[-1:]):
        kind = "fact"
    if kind == "read" and timing.period:
        kind = "reread"
    past_only = kind not in ("look", "fact", "read") or timing.period is not None
    if kind == "look":
        # "The kettle" may have been seen a while ago. "This kettle" is in view.
        is_placed = not _DEFINITE.isdisjoint(sounds_of(parse.place))
        may_be_elsewhere = names_a_thing and (owner in _DEFINITE or is_placed) and not points
        kind = "recall" if may_be_elsewhere or past_only else "look"
    elif kind == "fact" and (points or (not names_a_thing and "now" in sentence.words)):
        kind = "read" if detail else "look"
    elif kind == "state" and not state:
        kind = "recall"
    if kind == "recall" and _asks_if_it_was_seen(parse):
        kind = "when"
    if kind == "recall" and state:  # "is the oven on", away from the oven
        kind = "state"
    if kind in ("recall", "fact") and taught and not detail:
        kind = "locate"
    if kind in ("look", "read"):
        timing = Timing()
    if kind == "recall" and not (thing.name or points or parse.follows or timing.bounded):
        thing = _deed_in(parse)  # no claim is checked against it, since the encoders know verbs poorly
    timeless = as_written(parse.timeless if timing.bounded or not parse.event else parse.request)
    return Query(
        kind,
        parse.request,
        timeless=timeless,
        thing=thing,
        place=place_of(parse) if past_only else None,
        timing=timing,
        wants=wanted_by(parse),
        owned=owner in ("my", "our"),
        handled=sentence.matches(_HANDLING),
        pointing=points and (kind in ("look", "read") or not thing.name),
        closed=is_yes_or_no(parse.timeless),
        risky=parse.risky,
        where=parse.wants == "place",
        of_the_wearers_place=sentence.matches(_WHERE_AM_I) and not is_yes_or_no(parse.timeless),
        counts=names_a_thing and _asks_how_many(parse),
        side=side_meant(parse.timeless),
        layout=layout_asked(parse.timeless, thing.name),
        past_only=past_only,
        presupposed=names_a_thing
        and kind not in ("look", "read")
        and (past_only or kind == "fact" or (owner in _DEFINITE and not sentence.matches(_ADVICE))),
        vouched_for=bool(parse.place or parse.event or parse.follows) or owner in words.DEMONSTRATIVES or not past_only,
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
    return bool(parse.thing) and rest.matches(_WAS_IT_SEEN) and parse.wants != "place"


def timing_of(parse: Parse, now: float, then: float | None) -> Timing | None:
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
        return replace(timing, relation=relation_of(parse.event), event=event)
    return timing if then is None else replace(timing, relation=relation_of(parse.event), moment=then)


def relation_of(event: str) -> Relation:
    sounds = set(sounds_of(event)[:3])
    if sounds & {"before", "beforehand", "until", "till", "prior"}:
        return "before"
    if sounds & {"after", "since", "once", "afterward", "afterwards", "following"}:
        return "after"
    return "during"


def thing_of(parse: Parse) -> Thing:
    """With no thing named, a place or an action is looked for in its stead."""
    action = _action_in(parse.timeless) if parse.kind in _ABOUT_ACTIONS else ""
    if not parse.thing:
        if taking := _taking_in(parse):
            return Thing(taking, taking, is_an_action=True)
        place = _noun_in(parse.place) or _unmarked_thing(parse)
        name = place or (action if words.content_words(action) else "")
        return Thing(name, name, tuple(words.content_words(name)), is_an_action=bool(name) and not place)
    setting = action if parse.thing in action else f"{parse.thing} {parse.place}".strip()
    wording = tuple(words.content_words(setting))
    if taking := _taking_in(parse):
        return Thing(_what_shows(parse.thing), taking, wording, is_in_use=True)
    return Thing(_what_shows(parse.thing), setting, wording)


def place_of(parse: Parse) -> Thing | None:
    """Only a place that one is in or at. A shelf or a table is too easily missed to deny on."""
    name = _noun_in(parse.place) if parse.thing and re.match(r"(?i)(in|at|inside) ", parse.place) else ""
    if not name or words.singular(name.lower()) in words.SURROUNDINGS:
        return None
    return Thing(name, name, tuple(words.content_words(name)))


def event_of(clause: str) -> Thing | None:
    """What would show an event such as "after I opened the door". None for "before that", which points back."""
    happening = re.sub(r"(?i)^(i|we) ", "", re.sub(_OPENS_AN_EVENT, "", clause))
    telling = words.content_words(happening)
    if not telling and not set(sounds_of(happening)) & words.VERBS:
        return None
    name = _noun_in(happening) if happening == re.sub(_OPENS_AN_EVENT, "", clause) else _noun_in(f"I {happening}")
    return Thing(name or " ".join(telling) or happening, happening, tuple(telling))


def owner_before(thing: str, request: str) -> str:
    """The determiner that a thing has in the request, such as "my" or "this". Empty if it has none."""
    said = " ".join(sounds_of(request))
    before, found, _ = f" {said} ".partition(f" {' '.join(sounds_of(thing))} ")
    determiners = [sound for sound in before.split()[-2:] if sound in words.DETERMINERS]
    return determiners[-1] if found and determiners else ""


def _taking_in(parse: Parse) -> str:
    """What a frame that answers "what did I take out of the fridge?" would show. Empty for other questions."""
    match = re.search(_WHAT_WAS_TAKEN, words.expand(parse.timeless)) if parse.kind in ("recall", "fact") else None
    return f"a hand holding something{match[1] or ''}" if match else ""


def _deed_in(parse: Parse) -> Thing:
    """The "weigh" of "what did I weigh?", which is all there is to search by."""
    action = _action_in(parse.timeless) if parse.wants in ("phrase", "held") else ""
    if not action or action.lower() in words.AUXILIARIES:
        return Thing()
    return Thing(action, action, tuple(words.content_words(action)), is_an_action=True)


def _unmarked_thing(parse: Parse) -> str:
    """The "stairs" of "what were the stairs made of?", if the parser has marked no thing, and none is referred to."""
    if parse.kind != "recall" or parse.follows:
        return ""
    sentence = Sentence(parse.timeless)
    definite = (thing for thing in sentence.things if thing.determiner == "the")
    return next((sentence.slice(thing.start, thing.end) for thing in definite), "")


def _what_shows(thing: str) -> str:
    """The thing that must have been seen: the box for "box's lid", but the bag for "Ann's bag"."""
    owner, is_owned, _ = thing.replace("\u2019", "'").partition("'s ")
    if is_owned and owner.islower() and owner not in words.PEOPLE:
        return owner
    return thing.removesuffix("'s")


def _noun_in(text: str) -> str:
    sentence = Sentence(text)
    return sentence.with_complement(sentence.things[0], frozenset(["of"])) if sentence.things else ""


def _action_in(question: str) -> str:
    """What the wearer asks about having done: "open the fridge". Empty if that is only seeing."""
    match = re.search(
        r"(?i).*\b(?:i|we)(?:'ve)? (?:(?:first|last|just|been|spend|spent|have|was) )*(.+?)\W*$", question
    )
    if match is None or re.search(_ONLY_SEEING, match[1], re.IGNORECASE):
        return ""
    return re.sub(r"(?i) (for|last|first)$", "", match[1])


def is_of_the_present_view(parse: Parse) -> bool:
    """ "Where is the stove, on my left or right?" is, though "where is the stove?" is for the memory."""
    if owner_before(parse.thing, parse.request) in ("my", "our") and parse.wants == "place":
        return False  # "where are my keys, are they near me?"
    if any(re.search(r"(?i)\bhand \w", name) for name in (parse.thing, parse.place)):
        return False  # hand cream, hand luggage
    sentence = Sentence(parse.request)
    may_be = parse.kind in _MAY_BE or (parse.kind in ("unsupported", "help") and sentence.matches(r"^am\b|\bsee\b"))
    is_timed = parse.event or sentence.matches(_NOT_NOW) or (parse.time and "now" not in parse.time.lower())
    return may_be and not is_timed and any(map(sentence.matches, (_IN_THE_HANDS, _AROUND_THE_WEARER, _WHERE_AM_I)))


def asks_what_i_am_doing(parse: Parse) -> bool:
    """Put as an order, it is easily taken for a request for an account of the day, or for small talk."""
    return Sentence(parse.request).matches(_DESCRIBE_ME)


def asks_to_identify(question: str) -> bool:
    """Whether it is like "which bus is that?", whose "that" is in view."""
    return Sentence(question).matches(r"^(what|which|whose) (\w+ ){1,3}(is|are) (that|those)\b")
