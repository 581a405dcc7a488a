"""Requests to be told of something later, to hear what is being watched for, and to call that off."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from wearbuddy.language import words
from wearbuddy.language.conditions import WHEN, read_condition, trimmed
from wearbuddy.language.future import Future, read_future
from wearbuddy.language.numbers import in_figures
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
_ALARM = r"(?:\b(?:set|start|put on|give me|make it)(?: me)? )?(?:\b(?:an?|the|my) )?\b(?:timer|alarm|count ?down)\b(?! code)"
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
_IS_A_NOTE = r"^(?:remember|note|(?:make|take|add) a note|write|jot|forget|do not let me forget that)\b"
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
_DROP = r"cancel|stop|delete|remove|clear|drop|scrap|scratch|kill|end|get rid of|(?:turn|switch|call) off|never ?mind|forget"
_CANCELLING = (
    rf"(?:^|\byou can |, )(?:{_DROP})\b(?P<before>.*?){_THEY}(?P<after>.*)"
    rf"|\b(?:stop|quit|no need to|no longer|do not(?: need to| have to| bother)?)(?: keep)? "
    rf"(?:{_WAITING}|reminding me|remind me(?= about)|(?:telling|alerting) me (?:when|about))(?P<topic>.*)"
)
_OF_NO_TOPIC = frozenset("last latest one set just anymore any more longer please looking see everything".split())
_LONGEST_TIME = 8  # words
_CONNECTING = r"^\W*(?:(?:to|that|about|of|for|please|then|just|and|so)\b\W*)*"


@dataclass(frozen=True)
class WatchRequest:
    """To `add`, it has a `wish`, or else says what it `lacks`. To `cancel`, it has a `topic` or means `everything`."""

    action: Literal["add", "list", "cancel"]
    wish: Wish | None = None
    lacks: Literal["a time", "a thing"] | None = None
    topic: tuple[str, ...] = ()
    everything: bool = False


def read_watch_request(request: str, now: float) -> WatchRequest | None:
    """None for any other request, such as "remind me where I parked" or "tell me when I saw the cat"."""
    text = trimmed(_without(_POLITE, words.expand(request).strip()))
    if _find(_LISTING, text):
        return WatchRequest("list")
    if _find(_IS_A_QUESTION, text) and not _find(r"^do not\b", text):
        return None
    if found := _find(_CANCELLING, text):
        return None if _find(rf"{_IS_A_PAUSE}|\bnotes?\b", text) else _cancelling(found)
    if _find(rf"{_IS_A_NOTE}|{_ASKS_TO_RECALL}", text) or _find(_ASKS_OF_THE_VIEW, words.expand(request)):
        return None
    fields = _watch(text, now) or _reminder(text, now)
    if fields is None:
        # "Remind me that the code is 4417" is a note.
        wants_one = _find(r"\bremind me to\b|\b(?:set|start) (?:an? |the )?(?:timer|alarm|reminder)", text)
        return WatchRequest("add", lacks="a time") if wants_one else None
    if fields["kind"] != "time" and not fields["target"]:
        return WatchRequest("add", lacks="a thing")
    if any(len(fields.get(name) or "") > MAX_WORDS_CHARACTERS for name in ("target", "say")):
        return None
    return WatchRequest("add", Wish(**fields))


def _watch(text: str, now: float) -> dict[str, Any] | None:
    """The fields of a watch for a thing or for words."""
    text, expires = _without_expiry(text, now)
    common = {"standing": bool(_find(_STANDING, text)), "expires": expires}
    asking = _find(rf"{_REMIND}|{_TELL}", text)
    if asking and (when := _find(rf"\b{WHEN}\b", text)):
        before, after = text[: when.start()], text[when.end() :]
        if asking.start() > when.start():
            clause, task = text[when.end() : asking.start()], text[asking.end() :]
        else:
            clause, _, task = re.sub(r"(?i)(?:, | (?=to (?!the |a |my |work\b|school\b)))", "\n", after).partition("\n")
            task = f"{text[asking.end() : when.start()]} {task}"
        if condition := read_condition(clause, before):
            return condition | common | {"say": _task(task)}
    if (found := _find(_LOOK_OUT, text)) and not _find(
        r"\b(?:i|we|should|did)\b", text[: found.start()].split(",")[-1]
    ):
        target = re.split(rf"(?i),| and (?={_TELL})", found["target"])[0]
        verb = "hear" if found["ears"] else "read" if found["signs"] else "see"
        condition = read_condition(f"you {verb} {target}", "")
        return condition and condition | common
    return None


def _reminder(text: str, now: float) -> dict[str, Any] | None:
    """The fields of a watch for a time: the longest run of words that says one, the last of equals."""
    asking = _find(rf"{_REMIND}|{_ALARM}|{_TELL}", text)
    if asking is None or _find(r"\b(?:ago|did|was|were|saw|had|last)\b", text):
        return None
    text = re.sub(r"(?i)\bwhen (?:it is (.+)|(.+) (?:are up|is up|ha(?:ve|s) passed))", r"\1\2", text)
    parts = _without(rf"{_REMIND}|{_ALARM}|{_TELL}", text).replace(",", " ").split()
    waking = bool(_find(r"\b(?:wake|alarm)\b", text))
    for length in range(min(len(parts), _LONGEST_TIME), 0, -1):
        for start in reversed(range(len(parts) - length + 1)):
            time = " ".join(parts[start : start + length])
            if _is_plainly_a_time(time, asking[0]) and (future := read_future(time, now, early=waking)):
                return _at(future, " ".join([*parts[:start], *parts[start + length :]]))
    return None


def _is_plainly_a_time(time: str, asking: str) -> bool:
    """A number may count pills. And "tell me about today" sets nothing."""
    if _find(_TELL, asking):
        return bool(_find(r"^(?:at|in|every) |\b(?:o'?clock|[ap]\.?m|minutes?|seconds?|hours?)\b|\d:\d", time))
    return " " in time or not words.is_number(time.lower())


def _at(future: Future, task: str) -> dict[str, Any]:
    repeating = {"standing": True, "cooldown_seconds": future.every} if future.every else {}
    return {"kind": "time", "due": future.wall, "say": _task(task), **repeating}


def _task(text: str) -> str | None:
    """What to remind the wearer of, if the rest of the request says anything."""
    task = trimmed(_without(r"\b(?:can|could|will|would) you\b|\bthen\W*$", _without(_CONNECTING, text)))
    says_something = set(task.lower().split()) - words.FUNCTION_WORDS - {"set", "start"}
    return " ".join(task.split()) if says_something else None


def _without_expiry(text: str, now: float) -> tuple[str, float | None]:
    found = _find(r"(.+) (?:(?:for|in|over|within) the next|until|till) (.+)", text)
    future = read_future(re.sub(r"(?i)^(?=hour|minute|day|week)", "1 ", found[2]), now) if found else None
    return (found[1], future.wall) if found and future else (text, None)


def _cancelling(found: re.Match[str]) -> WatchRequest | None:
    they = (found["they"] or "").lower()
    if they == "watch" and _find(r"\bmy\s*$", found["before"]):
        return None  # the one on the wrist
    said = " ".join(filter(None, (found["before"], found["after"], found["topic"])))
    topic = tuple(word for word in words.content_words(in_figures(said)) if word not in _OF_NO_TOPIC)
    return WatchRequest("cancel", topic=topic, everything=not topic and (they.endswith("s") or "everything" in said))


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _without(pattern: str, text: str) -> str:
    return re.sub(pattern, " ", text, flags=re.IGNORECASE).strip()
