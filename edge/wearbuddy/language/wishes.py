"""Requests to be told of something later, to hear what is being watched for, and to call that off."""

import re
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from wearbuddy.language import words
from wearbuddy.language.conditions import WHEN, read_condition, trimmed
from wearbuddy.language.future import read_future
from wearbuddy.language.numbers import in_figures
from wearbuddy.language.reminders import read_reminder, task_in
from wearbuddy.records.watches import MAX_WORDS_CHARACTERS, Wish

_POLITE = (
    r"^(?:(?:hey|ok|okay|so|and|oh|um|uh|er|like|right|actually|buddy|please|just|also|now|(?:can|could|would|will) you"
    r"|i (?:need|want|would like) you to|be sure to|make sure (?:to|you)|do not forget to)\W+)+"
)
_TELL = (
    r"\b(?:(?:tell|alert|notify|warn|ping|buzz|nudge|wake|stop|flag)(?: it to)? me(?: up)?|let me know|shout|yell"
    r"|give me a (?:shout|nudge|buzz|ping|heads.up)|say something|speak up|beep|holler|point (?:it|them) out)\b"
)
_REMIND = (
    r"\b(?:remind me|do not let me forget|(?:set|add|make|create|(?:i )?(?:need|want))(?: up| me)? an? reminder)\b"
)
_ALARM = (
    r"(?:\b(?:set|start|put on|give me|make it)(?: me)? (?:(?:an?|the|my) )?|(?<!the )(?<!my )(?<!that )(?:\ban? )?)"
    r"\b(?:timer|alarm|count ?down)\b(?! code| clock)"
)
_LOOK_OUT = (
    r"\b(?:(?P<ears>listen|keep (?:an ear|your ears?|listening))|watch|scan|look out|be on the look ?out"
    r"|keep (?:an eye|a look ?out|your eyes?|watch|looking|watching))(?: out| open| peeled)?"
    r"(?: on)?(?: the (?P<signs>signs|boards?|screens?|labels))? for (?P<target>.+)"
)
_STANDING = r"\b(?:whenever|(?:every|each|any) ?time|always|keep telling)\b"
_ASKS_TO_RECALL = (
    rf"(?:{_REMIND}|{_TELL})\W*(?:again\W*)?(?:what|where|who|which|how|why|whether|about (?:the|my) day)\b"
)
_IS_A_QUESTION = (
    r"^(?:what|where|who|which|how|why|did|was|were|is|are|have|has|do|does|when (?:did|was|were|is|does))\b"
)
_IS_A_NOTE = r"^(?:remember|note|(?:make|take|add) a note|write|jot|do not let me forget that)\b"
_IS_A_PAUSE = (
    r"\bfor (?:now|(?:the|a|\w+)(?: \w+)? (?:bit|while|moment|minutes?|sec(?:ond)?s?|hours?|time being|day|night))\b"
)
_ASKS_OF_THE_VIEW = r"\bif (?:there (?:is|are)|this|that)\b|\b(?:can|could) you (?:please )?tell me if\b"
_THEY = r"\b(?P<they>watch(?:es)?|look ?outs?|reminders?|alerts?|alarms?|timers?|count ?downs?)\b"
_WAITING = r"(?:watch|look|listen|wait|keep(?:ing)? an (?:eye|ear))(?:ing)?(?: out)? for"
_LISTING = (
    rf"\b(?:what|which|anything)\b.*\b(?:(?:you are|are you)(?: \w+)?|(?:asked|ask|told|tell) you to) {_WAITING}"
    r"|^(?:list|read|show|tell me|give|go|run|what|which|any|do i have|have i|are|is there|how many)\b"
    r"(?:(?! on | in )[\w ])*"
    r"\b(?:(?:my|any|active) watches|watches (?:do|have|are)|reminders|timers|alarms|alerts)\b"
    r"(?: (?:do|i|have|are|is|there|still|set|got|running|going|active|pending|left|on|for|today|up|coming))*$"
    r"|^what (?:are you going to|will you|did i ask you to) remind me"
)
_DROP = (
    r"cancel|stop|delete|remove|clear|drop|scrap|scratch|kill|end|get rid of|(?:turn|switch|call) off|never ?mind"
    r"|forget"
)
_CANCELLING = (
    rf"(?:^|\byou can |, )(?:{_DROP})\b(?P<before>.*?){_THEY}(?P<after>.*)"
    rf"|\b(?:stop|quit|no need to|no longer|do not(?: need to| have to| bother)?)(?: keep)? "
    rf"(?:{_WAITING}|reminding me|remind me(?= about| to)|(?:telling|alerting) me (?:when|about))(?P<topic>.*)"
)
_OF_NO_TOPIC = frozenset("last latest one set just anymore any more longer please looking see everything".split())
_NOT_A_TASKS_OWN = r"(?<!to check )(?<!to see )(?<!to ask )(?<!find out )"  # "to check if there is milk"
_BEFORE_THE_TASK = rf".*?{_REMIND}.*?\bto\b"
_WANTS_A_REMINDER = (
    r"\bremind me (?:(?:on|at|in|every|next|after|before|later|once|twice|daily|weekly|monthly)\b.*)?to\b"
    r"|\b(?:set|start) (?:an? |the )?(?:timer|alarm|reminder)"
)
_PLAINLY_A_TIME = r"\b(?:at|in|every|o'?clock|[ap]\.?m|minutes?|seconds?|hours?)\b|\d:\d"

Sort: TypeAlias = Literal["any", "reminder", "timer"]


@dataclass(frozen=True)
class WatchRequest:
    """To `add`, it has a `wish`, or else says what it `lacks`.

    To `cancel`, it has a `topic`, a `time` in words, or only the `sort` of watch, of which it may mean `everything`.
    """

    action: Literal["add", "list", "cancel"]
    wish: Wish | None = None
    lacks: Literal["a time", "a thing"] | None = None
    topic: tuple[str, ...] = ()
    time: str = ""
    sort: Sort = "any"
    everything: bool = False


def read_watch_request(request: str, now: float) -> WatchRequest | None:
    """None for any other request, such as "remind me where I parked" or "tell me when I saw the cat"."""
    text = trimmed(_without(_POLITE, words.expand(request).strip()))
    if _find(_LISTING, text):
        return WatchRequest("list")
    if _find(_IS_A_NOTE, text) or (_find(_IS_A_QUESTION, text) and not _find(r"^do not\b", text)):
        return None
    found = _find(_CANCELLING, text)
    if found and found.start() < len(_asking_part(text)):
        return None if _find(rf"{_IS_A_PAUSE}|\bnotes?\b", text) else _cancelling(found, now)
    if _find(rf"^forget\b|{_ASKS_TO_RECALL}", _asking_part(text)):
        return None
    if _find(_ASKS_OF_THE_VIEW, _asking_part(words.expand(request))):
        return None
    fields = _watch(text, now) or _reminder(text, now)
    if fields is None:
        # "Remind me that the code is 4417" is a note.
        return WatchRequest("add", lacks="a time") if _find(_WANTS_A_REMINDER, text) else None
    if fields["kind"] != "time" and not fields["target"]:
        return WatchRequest("add", lacks="a thing")
    if any(len(fields.get(name) or "") > MAX_WORDS_CHARACTERS for name in ("target", "say")):
        return None
    return WatchRequest("add", Wish(**fields))


def asks_to_be_told(text: str) -> bool:
    """Whether some words are a request, understood or not, rather than the name of a thing."""
    return bool(_find(rf"{_REMIND}|{_TELL}", words.expand(text)))


def _asking_part(text: str) -> str:
    """A request without the task of its reminder, in which any words may come."""
    found = _find(_BEFORE_THE_TASK, text)
    return found[0] if found else text


def _watch(text: str, now: float) -> dict[str, Any] | None:
    """The fields of a watch for a thing or for words."""
    text, expires = _without_expiry(text, now)
    common = {"standing": bool(_find(_STANDING, text)), "expires": expires}
    asking = _find(rf"{_REMIND}|{_TELL}", text)
    if asking and (when := _find(rf"{_NOT_A_TASKS_OWN}\b{WHEN}\b", text)):
        before = text[: when.start()]
        after = text[when.end() :]
        if asking.start() > when.start():
            clause = text[when.end() : asking.start()]
            task = text[asking.end() :]
        else:
            clause, _, task = re.sub(r"(?i)(?:, | (?=to (?!the |a |my |work\b|school\b)))", "\n", after).partition("\n")
            task = f"{text[asking.end() : when.start()]} {task}"
        if condition := read_condition(clause, before):
            return condition | common | {"say": task_in(task)}
    found = _find(_LOOK_OUT, text)
    if found and not _find(r"\b(?:i|we|should|did)\b|\b(?:this|that|my|the) $", text[: found.start()].split(",")[-1]):
        target = re.split(rf"(?i),| and (?={_TELL})", found["target"])[0]
        verb = "hear" if found["ears"] else "read" if found["signs"] else "see"
        condition = read_condition(f"you {verb} {target}", "")
        return condition and condition | common
    return None


def _reminder(text: str, now: float) -> dict[str, Any] | None:
    """The fields of a watch for a time."""
    if _find(r"\b(?:ago|did|was|were|saw|had|last|past \w+ (?:min|hour|sec|day)\w*)\b", _asking_part(text)):
        return None
    text = re.sub(r"(?i)\bwhen (?:it is (.+)|(.+) (?:are up|is up|ha(?:ve|s) passed))", r"\1\2", text)
    asking = _find(rf"{_REMIND}|{_ALARM}|{_TELL}", text)
    if asking is None:
        return None
    before = text[: asking.start()]
    after = _without(rf"{_ALARM}|{_TELL}", text[asking.end() :])
    # "Tell me about today" sets nothing.
    if _find(_TELL, asking[0]) and (_find(r"^about\b", after) or not _find(_PLAINLY_A_TIME, text)):
        return None
    expires = None
    if until := _find(r"(?P<every>\b(?:every|each) .+?) (?:until|till) (?P<end>.+?)(?= to |$)", after):
        end = read_future(until["end"], now)
        if end is None:
            return None
        after = after.replace(until[0], until["every"])
        expires = end.wall
    fields = read_reminder(before, after, now, early=bool(_find(r"\b(?:wake|alarm)\b", text)))
    return fields and fields | {"expires": expires}


def _without_expiry(text: str, now: float) -> tuple[str, float | None]:
    found = _find(r"(.+) (?:(?:for|in|over|within) the next|until|till) (.+)", text)
    future = read_future(re.sub(r"(?i)^(?=hour|minute|day|week)", "1 ", found[2]), now) if found else None
    return (found[1], future.wall) if found and future else (text, None)


def _cancelling(found: re.Match[str], now: float) -> WatchRequest | None:
    they = (found["they"] or "").lower()
    if they == "watch" and _find(r"\bmy\s*$", found["before"]):
        return None  # the one on the wrist
    if they == "alerts" and _find(r"\b(?:clear|delete|remove|forget)\b", found[0]):
        return WatchRequest("cancel", topic=(they,))  # those that were raised, which names no watch
    said = " ".join(filter(None, (found["before"], found["after"], found["topic"])))
    time = _without(r"\b(?:my|the|that)\b", said)
    if read_future(" ".join(time.split()), now):
        return WatchRequest("cancel", time=" ".join(time.split()))
    topic = tuple(word for word in words.content_words(in_figures(said)) if word not in _OF_NO_TOPIC)
    everything = not topic and (they.endswith("s") or "everything" in said)
    return WatchRequest("cancel", topic=topic, sort=_sort_of(they), everything=everything)


def _sort_of(noun: str) -> Sort:
    if noun.startswith("reminder"):
        return "reminder"
    return "timer" if noun.startswith(("timer", "alarm", "count")) else "any"


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _without(pattern: str, text: str) -> str:
    return re.sub(pattern, " ", text, flags=re.IGNORECASE).strip()
