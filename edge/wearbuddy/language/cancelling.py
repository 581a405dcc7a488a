"""Requests to hear what is being watched for, and to call that off."""

import re

from wearbuddy.language import weekdays, words
from wearbuddy.language.future import read_future
from wearbuddy.language.numbers import in_figures
from wearbuddy.language.watch_request import Sort, WatchRequest

_IS_A_PAUSE = (
    r"\bfor (?:now|(?:the|a|\w+)(?: \w+)? (?:bit|while|moment|minutes?|sec(?:ond)?s?|hours?|time being|day|night))\b"
)
_THEY = r"\b(?P<they>watch(?:es)?|look ?outs?|reminders?|alerts?|alarms?|timers?|count ?downs?)\b"
_WAITING = r"(?:watch|look|listen|wait|keep(?:ing)? an (?:eye|ear))(?:ing)?(?: out)? for"
_LISTING = (
    rf"\b(?:what|which|anything)\b.*\b(?:(?:you are|are you)(?: \w+)?|(?:asked|ask|told|tell) you to) {_WAITING}"
    r"|^(?:list|read|show|tell me|give|go|run|what|which|any|do i have|have i|are|is there|how many)\b"
    r"(?:(?! on | in )[\w ])*"
    r"\b(?:(?:my|any|active) watches|watches (?:do|have|are)|reminders|timers|alarms|alerts)\b"
    r"(?: (?:do|i|have|are|is|there|still|set|got|running|going|active|pending|left|on|for|today|up|coming))*$"
    r"|^what (?:are you going to|will you|did i ask you to) remind me"
    r"|^how (?:long|much (?:longer|time))\b.* (?:on|of|until|till) (?:my|the)(?: \w+)? (?:timer|alarm|count ?down)$"
    r"|^(?:do i have|have i got|is there) anything set\b"
)
_DROP = (
    r"cancel|stop|delete|remove|clear|drop|scrap|scratch|kill|end|get rid of|(?:turn|switch|call) off|never ?mind"
    r"|forget|i (?:do not|no longer) (?:need|want)"
)
_CANCELLING = (
    rf"(?:^|\byou can |, )(?:{_DROP})\b(?P<before>.*?){_THEY}(?P<after>.*)"
    rf"|\b(?:stop|quit|no need to|no longer|do not(?: need to| have to| bother)?)(?: keep)? "
    rf"(?:{_WAITING}|reminding me|(?:remind|wake|alert) me(?: up)?(?= about| to| at| on| tomorrow)"
    r"|(?:telling|alerting) me (?:when|about))(?P<topic>.*)"
)
_SPARING = r"\b(?:except|but(?: keep| leave)?|apart from|other than|besides|and (?:keep|leave))\b(.*)"
_OF_NO_TOPIC = frozenset("last latest set just anymore any more longer please looking see everything".split())


def asks_for_the_list(text: str) -> bool:
    return bool(re.search(_LISTING, text.lower()))


def find_cancelling(text: str) -> re.Match[str] | None:
    """The words of a request that call something off."""
    return re.search(_CANCELLING, text.lower())


def read_cancelling(found: re.Match[str], now: float) -> WatchRequest | None:
    """What `find_cancelling` found. None if it is about the recording, a note or a wristwatch after all."""
    if re.search(rf"{_IS_A_PAUSE}|\bnotes?\b", found.string):
        return None
    they = found["they"] or ""
    if they == "watch" and re.search(r"\bmy\s*$", found["before"]):
        return None  # the one on the wrist
    if they == "alerts" and re.search(r"\b(?:clear|delete|remove|forget)\b", found[0]):
        return WatchRequest("cancel", topic=(they,))  # those that were raised, which names no watch
    said = " ".join(filter(None, (found["before"], found["after"], found["topic"])))
    sort = _sort_of(they)
    if spared := re.search(_SPARING, said):
        is_of_all = not _topic_in(said[: spared.start()])  # "the tea ones but not the last" cancels nothing
        topic = _topic_in(spared[1]) if is_of_all else ()
        return WatchRequest("cancel", topic=topic, sort=sort, spares=True)
    time = " ".join(re.sub(r"\b(?:my|the|that)\b", " ", said).split())
    one_day = bool(re.search(rf"\b(?:today|tonight|tomorrow|(?:on|for|this) (?:the )?{weekdays.ONE})\b", said))
    if read_future(time, now):
        return WatchRequest("cancel", time=time, sort=sort, one_day=one_day)
    topic = _topic_in(said)
    everything = not topic and (they.endswith("s") or "everything" in said)
    is_of_a_ringing = sort in ("timer", "alarm") and not topic and not everything
    silences = is_of_a_ringing and bool(re.search(r"\b(?:stop|kill|off)\b", found[0]))
    return WatchRequest("cancel", topic=topic, sort=sort, everything=everything, silences=silences, one_day=one_day)


def _topic_in(said: str) -> tuple[str, ...]:
    said = re.sub(r"\bones?\b(?! (?:sec|min|hour|o'?clock|[ap]\.?m))", " ", said)  # "the last one" is no number
    return tuple(word for word in words.content_words(in_figures(said)) if word not in _OF_NO_TOPIC)


def _sort_of(noun: str) -> Sort:
    if noun.startswith("reminder"):
        return "reminder"
    if noun.startswith("alarm"):
        return "alarm"
    return "timer" if noun.startswith(("timer", "count")) else "any"
