"""Requests about watches, above all those to be told of something later."""

import re
from typing import Any

from wearbuddy.language import words
from wearbuddy.language.cancelling import asks_for_the_list, find_cancelling, read_cancelling
from wearbuddy.language.conditions import WHEN, read_condition, trimmed
from wearbuddy.language.future import read_future
from wearbuddy.language.numbers import in_figures
from wearbuddy.language.reminders import read_reminder, task_in
from wearbuddy.language.watch_request import WatchRequest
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
_SETTING = r"^(?:i (?:need|want|would like)|set(?: up)?|start|give me|put on)(?: me)?(?: an?\b| the\b)?"
_CHANGING = r"^(?:change|move|reschedule|postpone|push|delay|extend|add|snooze|reset)\b"
_HESITATING = r",? \b(?:uh|um|er|erm)\b,?"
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
_ASKS_OF_THE_VIEW = r"\bif (?:there (?:is|are)|this|that)\b|\b(?:can|could) you (?:please )?tell me if\b"
_NOT_A_TASKS_OWN = r"(?<!to check )(?<!to see )(?<!to ask )(?<!find out )"  # "to check if there is milk"
_BEFORE_THE_TASK = rf".*?{_REMIND}.*?\bto\b"
_WANTS_A_REMINDER = (
    r"\bremind me (?:(?:on|at|in|every|next|after|before|later|once|twice|daily|weekly|monthly|\d+)\b.*)?to\b"
    r"|\b(?:set|start) (?:an? |the )?(?:\w+ )?(?:timer|alarm|reminder)|^wake me\b"
)
_PLAINLY_A_TIME = r"\b(?:at|in|every|o'?clock|[ap]\.?m|minutes?|seconds?|hours?)\b|\d:\d"


def read_watch_request(request: str, now: float) -> WatchRequest | None:
    """None for any other request, such as "remind me where I parked" or "tell me when I saw the cat"."""
    text = trimmed(_without(_HESITATING, _without(_POLITE, words.expand(request).strip())))
    text = " ".join(text.split())
    if asks_for_the_list(text):
        return WatchRequest("list")
    if _find(_IS_A_NOTE, text) or (_find(_IS_A_QUESTION, text) and not _find(r"^do not\b", text)):
        return None
    found = find_cancelling(text)
    if found and found.start() < len(_asking_part(text)):
        return read_cancelling(found, now)
    if _find(rf"^forget\b|{_ASKS_TO_RECALL}", _asking_part(text)):
        return None
    if _find(_ASKS_OF_THE_VIEW, _asking_part(words.expand(request))):
        return None
    fields = _watch(text, now) or _reminder(text, now)
    if fields is None:
        # "Remind me that the code is 4417" is a note.
        return WatchRequest("add", lacks="a time") if _find(_WANTS_A_REMINDER, in_figures(text)) else None
    if fields["kind"] != "time" and not fields["target"]:
        return WatchRequest("add", lacks="a thing")
    if fields["kind"] != "time" and _also_has_a_time(fields, now):
        return WatchRequest("add", lacks="one or the other")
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
    before = _without(_SETTING, text[: asking.start()])
    if _find(_CHANGING, before):
        return None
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
    called = _called(_asking_part(text))
    fields = read_reminder(before, after, now, early=bool(_find(r"\b(?:wake|alarm)\b", text)))
    return fields and fields | {"expires": expires, "called": called}


def _called(asking: str) -> str | None:
    if _find(r"\b(?:timer|count ?down)\b", asking):
        return "timer"
    return "alarm" if _find(r"\b(?:wake|alarm)\b", asking) else None


def _also_has_a_time(fields: dict[str, Any], now: float) -> bool:
    """Such as "tomorrow, when I see the fridge" and "if you see a bus after 5"."""
    opening = re.split(r"(?i) to | that ", fields.get("say") or "")[0]
    if opening != fields.get("say") and read_future(opening, now):
        return True
    thing = fields["target"] if fields["kind"] == "seen" else ""
    ending = _find(r" (?:after|before|at|from) (.+)| (tomorrow.*)", thing)
    return bool(ending and read_future(ending[1] or ending[2], now))


def _without_expiry(text: str, now: float) -> tuple[str, float | None]:
    text = re.sub(r"(?i)\b(?:today|tonight)$", "until midnight", text)
    found = _find(r"(.+) (?:(?:for|in|over|within) the next|until|till) (.+)", text)
    future = read_future(re.sub(r"(?i)^(?=hour|minute|day|week)", "1 ", found[2]), now) if found else None
    return (found[1], future.wall) if found and future else (text, None)


def _find(pattern: str, text: str) -> re.Match[str] | None:
    return re.search(pattern, text, re.IGNORECASE)


def _without(pattern: str, text: str) -> str:
    return re.sub(pattern, " ", text, flags=re.IGNORECASE).strip()
