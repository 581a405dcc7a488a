"""Turns a request's words into one typed `Request`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from wearbuddy.clock import format_wall
from wearbuddy.language import words
from wearbuddy.language.sentence import Sentence
from wearbuddy.language.words import as_written, sounds_of
from wearbuddy.records.acts import Order
from wearbuddy.records.explanations import Understood
from wearbuddy.records.requests import NEW_WATCHES, Parse, RequestKind
from wearbuddy.records.subjects import bank_name
from wearbuddy.records.watches import JUST_RUNG_SECONDS, NewWatch
from wearbuddy.search.places import place_named
from wearbuddy.secrecy import speaks_of_secrets, without_calling_it_private
from wearbuddy.store.history import Exchange
from wearbuddy.store.tables import Tables
from wearbuddy.telemetry.timing import Timer
from wearbuddy.understanding.anaphora import Anaphor, may_follow, varies_its_base
from wearbuddy.understanding.answer_sorts import is_yes_or_no
from wearbuddy.understanding.bank_tasks import Route, asks_for_the_steps, read_lesson, route, task_query
from wearbuddy.understanding.commands import (
    command_by_rule,
    command_from,
    completed,
    order_command,
    pausing_command,
    watch_command,
)
from wearbuddy.understanding.consent import is_a_plain_yes
from wearbuddy.understanding.details import CODES, detail_asked
from wearbuddy.understanding.follow_ups import FollowUps, Resolved
from wearbuddy.understanding.future import falls_at
from wearbuddy.understanding.labels import label_check, names_an_allergen
from wearbuddy.understanding.orders import is_about
from wearbuddy.understanding.parser import Parser
from wearbuddy.understanding.questions import (
    about_a_label,
    asks_what_i_am_doing,
    is_of_the_present_view,
    owner_before,
    query_from,
    timing_of,
    with_a_time_as_its_topic,
)
from wearbuddy.understanding.requests import Command, Context, Query, Request
from wearbuddy.understanding.secrets import request_for_a_private_note, request_with_a_new_secret

_AN_ALARMS_TIME = r"(?i)\b(?:an alarm|alarms? (?:for|at|on|to|tomorrow|that|set))\b"  # and not its code
_REPLY_SECONDS = 120.0
_SLOTS = ("kind", "thing", "place", "time", "event", "state", "order", "wants")
_MAY_BE_THE_BANKS = ("knowledge", "unclear")  # only the bank knows that "how do I make tea" names a routine
_LISTING = ("notes", "help", "chat", "unsupported")  # what "list the steps" may be taken for
_POINTS_BACK = r"(?i)\b(it|mine|they)\b"
_OF_LISTING = frozenset("note notes ask asked told write wrote save saved jot anything something".split())
_MAY_REPLY_TO_AN_OFFER = ("yes", "no", "right", "wrong", "unclear", "chat", "thanks")
_ASKS_IF_RECORDING = (
    r"(are (you|we)|is (the|my|your) camera)( still| currently| even)? (recording|filming|paused|on)"
    r"( me| us| this)?( right now| now| at the moment)?"
)
_BY_THE_LOOK = r"\b(looks?|seems?|appears?|picture|photo)\b"  # so the clock does not answer it
_COSTING = r"\b(costs?|prices?|how much for)\b"
_MAY_BE_ANSWERED = ("knowledge", "help", "unsupported", "unclear")  # by a note or a model, though they seem no question
_MAY_BE_OF_A_LABEL = (*_MAY_BE_ANSWERED, "clock")
_POINTERS = words.DEMONSTRATIVES | {"it", "they"}
_A_REPORT = (
    r"^(i|we) (have )?(just |already |now )?(?!seen|been|forgotten|misplaced|wondered|need|wanted)"
    r"(\w+e[dn]|took|had|ate|drank|drunk|did|done|gave|paid|sent|made|set|put|shut|hung) "
)
_A_DOUBT = r"\b(did|have|was|is|not) (i|we|it)\b|\b(if|whether|right|wh(ere|at|en|ich|o|y)|how|somewhere|sure)\b"
_AN_ORDER = r"\b(you|tell|show|read|find|look|check|help)\b"

# How likely its kind must be for a request to be acted on. Below that, the wearer is asked to say it again.
_LEAST_CONFIDENCE = 0.4
_OF_A_PICTURE = 0.8  # a small model would answer anything from one
_TO_BE_SURE: dict[RequestKind, float] = {
    **dict.fromkeys(("resume", "unnote", "unwatch", "yes"), 0.7),
    **dict.fromkeys(("wrong", "teach", *NEW_WATCHES), 0.6),
}


class ModelHelp(Protocol):
    """What language models add."""

    def fit(self, question: str, topics: Sequence[str]) -> Sequence[float]:
        """The question's log-likelihood after each topic."""

    def review(self, tagged: Parse) -> Parse:
        """The parse to go by, given the parser's."""

    def rewrite(self, question: str, base: Exchange) -> str | None:
        """A follow-up that stands alone. None if there is no capable model."""


@dataclass(frozen=True)
class Understander:
    parser: Parser
    follow_ups: FollowUps
    store: Tables
    timer: Timer
    knows_people: bool

    def understand(self, context: Context, model: ModelHelp) -> Request:
        text = context.question.question
        if context.offered and is_a_plain_yes(text):
            return Command("consent", text)
        request = None if context.question.choices else self._about_a_secret(text, context.wall) or self._reply(context)
        request = request or self._by_the_parser(context, model)
        return Command("no", text) if context.offered and request.kind in _MAY_REPLY_TO_AN_OFFER else request

    def _reply(self, context: Context) -> Command | None:
        """The command that the words complete, if they reply to a question back."""
        last = self.store.history.last_of(context.asker)
        asked = last.act.asked if last and context.wall - last.wall <= _REPLY_SECONDS else None
        command = completed(asked, context.question.question, context.wall) if asked else None
        if not (last and command):
            return None
        command = replace(command, drew_on=self.store.history.drew_on(last))
        order = command.order
        offered = (
            [watch for watch in self.store.watches.all() if watch.id in order.among] if order and order.among else []
        )
        # "Stop recording" is no reply to "which one?".
        return None if order and offered and not any(is_about(each, order.topic) for each in offered) else command

    def _about_a_secret(self, text: str, now: float) -> Request | None:
        """Whatever touches a secret is read by rule, since no language model may be shown it."""
        may_be_secret = speaks_of_secrets(text)
        notes = self.store.notes.private()
        named = request_for_a_private_note(text, notes) if notes or may_be_secret else None
        if not (named or may_be_secret):
            return None
        parse = self.parser.parse(without_calling_it_private(text) or text)
        command = request_from(parse, now)
        about_watches = command if isinstance(command, Command) and (command.watch or command.order) else None
        # "Remind me of my PIN" lacks a time, and "forget my alarm code" cancels no alarm.
        if about_watches and isinstance(about_watches.watch, NewWatch):
            return about_watches
        if named and named.notes:
            return named
        order = about_watches.order if about_watches else None
        is_of_an_alarm = re.search(_AN_ALARMS_TIME, text) or (order and (order.time or order.when))
        if about_watches and is_of_an_alarm and CODES.isdisjoint(sounds_of(text)):
            return about_watches
        told = (
            request_with_a_new_secret(text, self.parser.parse, partial(request_from, now=now))
            if may_be_secret
            else None
        )
        return named or told or about_watches

    def _by_the_parser(self, context: Context, model: ModelHelp) -> Request:
        parse = self._parse(context.question.question, model, as_question=bool(context.question.choices))
        has_reminders = partial(self._has_reminders, context=context)
        if not context.question.choices and (command := _by_rule(parse, context.wall, has_reminders)):
            return command
        refers_back = parse.follows or parse.kind == "unclear" or _may_point_back(parse.request)
        routed = self._route(parse.request)
        is_the_banks = routed.task is not None and (parse.kind in _MAY_BE_THE_BANKS or _lists_steps(routed, parse))
        if not parse.is_question and not is_the_banks:
            request = _by_its_kind(parse, context.wall)
            return replace(request, refers_back=refers_back) if isinstance(request, Query) else request

        stands_alone = routed.task is not None and not _may_point_back(parse.request)
        filled, base, tell_base = Resolved(parse) if stands_alone else self._resolve(parse, context, model)
        if base is None and routed.task is None and _is_about_someone_unnamed(parse):
            return Query("unclear", parse.request, text=" ".join(Anaphor.of(parse).sounds), refers_back=True)
        # In "is it me wearing the camera?", "it" stands for nothing earlier. Nor is it the nuts of "has it got nuts?".
        if routed.task == "wearer_id" or (base and _are_of_one_label(base.request, parse)):
            filled = parse
        elif filled != parse:
            routed = self._route(filled.request)
        if routed.task:
            request = task_query(filled.request, routed.task, tuple(routed.names))
        else:
            recognisable = tuple(name for name in routed.names if self.store.bank.subject(name).active)
            request = _by_its_kind(filled, context.wall, _time_told_of(base), recognisable)
        if isinstance(request, Command):
            return request
        is_of_its_base = base is not None and not parse.thing and not varies_its_base(parse)
        return replace(
            request,
            parse=filled,
            filled=tuple(slot for slot in _SLOTS if getattr(filled, slot) != getattr(parse, slot)),
            base=base,
            is_of_its_base=is_of_its_base,
            refers_back=refers_back,
            tell_base=tell_base,
        )

    def _has_reminders(self, order: Order, context: Context) -> bool:
        """Whether there is any that a short form, such as "what is next?" or "make that 8", could be about."""
        store = self.store
        if order.sort == "pause":
            return any(watch.does == "pause" for watch in store.watches.all())
        if order.verb not in ("list", "next", "left") and not (order.topic or order.when):
            last = store.history.last_of(context.asker)
            has_rung = any(context.wall - each.wall < JUST_RUNG_SECONDS for each in store.alerts.newest(1))
            was_spoken_of = last and last.act.watches and (order.which == "that" or order.verb != "stop")
            is_of_a_timer = order.verb in ("extend", "shorten") and any(
                each.counts_down for each in store.watches.all()
            )
            return (
                has_rung
                if order.verb in ("done", "stop") and not was_spoken_of
                else bool(was_spoken_of or is_of_a_timer)
            )
        timed = [watch for watch in store.watches.all() if watch.due and not watch.does]
        if order.verb == "list" and order.when and not any(watch.standing for watch in timed):
            return bool(
                falls_at(order.when, sorted(watch.due or 0 for watch in timed), context.wall)
            )  # else a note may say
        return any(is_about(watch, order.topic) for watch in timed)

    def _parse(self, text: str, model: ModelHelp, *, as_question: bool) -> Parse:
        with self.timer.span("parse"):
            tagged = self.parser.parse(text, as_question=as_question)
            if tagged.kind == "notes" and _asks_more_than_a_list(tagged):
                tagged = self.parser.parse(text, as_question=True)
            parse = model.review(tagged)
        return tagged if as_question and not parse.is_question else parse

    def _resolve(self, parse: Parse, context: Context, model: ModelHelp) -> Resolved:
        """A follow-up with its empty slots filled from its base."""
        with self.timer.span("filter"):
            base = self.follow_ups.base_of(parse, context, model.fit) if may_follow(parse) else None
        if base is None:
            return Resolved(parse)
        with self.timer.span("rephrase"):
            resolved = self.follow_ups.fill(parse, base)
            rewritten = model.rewrite(parse.request, base) if self.follow_ups.rewrites else None
        if rewritten is None or rewritten == resolved.parse.request:
            return resolved
        # Naming the referent adds a thing. It leaves the question of its own kind, unless that was its base's.
        again = replace(self._parse(rewritten, model, as_question=True), request=rewritten)
        keeps_its_kind = not varies_its_base(parse) and parse.kind not in ("look", "recall")
        return resolved._replace(parse=replace(again, kind=parse.kind) if keeps_its_kind else again)

    def _route(self, text: str) -> Route:
        """Which of the bank's subjects a request names, and which of its tasks it is."""
        known = {name: kind for name, kind in self.store.bank.names().items() if self.knows_people or kind != "person"}
        return route(text, known) or Route(None, [])


def request_from(parse: Parse, now: float) -> Request:
    """Any request but the bank's tasks, as it is understood with no reminder set."""
    return _by_rule(parse, now, lambda _: False) or _by_its_kind(parse, now)


def _by_rule(parse: Parse, now: float, has_reminders: Callable[[Order], bool]) -> Command | None:
    is_a_search = parse.wants == "place" and parse.request.lower().startswith("where")
    return None if is_a_search else command_by_rule(parse, now, has_reminders)


def _by_its_kind(parse: Parse, now: float, then: float | None = None, taught: tuple[str, ...] = ()) -> Request:
    """`then` is the time of the evidence for the exchange that it follows up.

    `taught` are the subjects that it names and the bank can recognise.
    """
    if place_named(naming := re.sub(r"(?i)^remember (?:that )?", "", parse.request)):
        return Command("note", parse.request, text=naming.rstrip("."))
    if lesson := _lesson(parse):
        return lesson
    if re.fullmatch(_ASKS_IF_RECORDING, " ".join(sounds_of(parse.request))):
        return Command("status", parse.request)
    is_of_this = parse.kind in _MAY_BE_OF_A_LABEL and not _POINTERS.isdisjoint(sounds_of(parse.request))
    may_be_of_a_label = is_of_this or (parse.is_question and parse.wants != "place")
    if may_be_of_a_label and (check := label_check(parse.request, risky=parse.risky)):
        return about_a_label(parse, check)
    if parse.is_question and _is_a_report(parse):
        return Command("note", parse.request, text=parse.request.rstrip("."))
    if asks_what_i_am_doing(parse) or (parse.kind == "clock" and Sentence(parse.request).matches(_BY_THE_LOOK)):
        parse = replace(parse, kind="look", confidence=1.0, thing="")
    if parse.confidence < _TO_BE_SURE.get(parse.kind, _LEAST_CONFIDENCE):
        return Query("unclear", parse.request)
    if parse.kind in ("watches", "unwatch"):
        return order_command(Order(verb="list"), parse.request)
    if parse.kind in NEW_WATCHES:
        return watch_command(parse, now)
    if parse.kind in ("pause", "resume"):
        return pausing_command(parse, now)
    if topical := with_a_time_as_its_topic(parse):
        return topical
    timing = timing_of(parse, now, then)
    if timing is None:
        return Query("unclear", parse.request, text=parse.time)
    if parse.kind == "knowledge" and Sentence(parse.request).matches(_COSTING):
        parse = replace(parse, kind="read")
    if is_of_the_present_view(parse) and not taught:
        parse = replace(parse, kind="look")
    if parse.is_question:
        query = query_from(parse, timing, taught)
        is_of_the_wearer = query.owned or query.handled or query.thing.is_an_action
        is_led_to_a_picture = query.pointing or parse.follows or query.where or is_of_the_wearer
        may_be_of_the_world = query.kind in ("look", "recall") and not is_led_to_a_picture
        return Query("unclear", parse.request) if may_be_of_the_world and parse.confidence < _OF_A_PICTURE else query
    if parse.kind in _MAY_BE_ANSWERED:
        closed = words.QUESTION_WORDS.isdisjoint(sounds_of(parse.request))
        detail = detail_asked(parse.request)
        return Query(parse.kind, parse.request, as_written(parse.timeless), timing=timing, detail=detail, closed=closed)
    return command_from(parse, timing)


def _is_a_report(parse: Parse) -> bool:
    """ "I've taken my pills" has the words of a question, but not their order."""
    said = " ".join(sounds_of(parse.request))
    asks = "?" in parse.request or re.search(f"{_A_DOUBT}|{_AN_ORDER}", said)
    return bool(re.match(_A_REPORT, said)) and not asks


def _lesson(parse: Parse) -> Command | None:
    """ "Remember this as my mug". It has no name unless the thing is called someone's."""
    lesson = read_lesson(parse.request)
    if lesson is None and parse.kind == "teach" and parse.confidence >= _TO_BE_SURE["teach"]:
        lesson = f"{owner_before(parse.thing, parse.request)} {parse.thing}".strip()
    if lesson is None:
        return None
    is_owned = re.match(r"(?i)(my|our|the) ", lesson)
    return Command("teach", parse.request, text=bank_name(lesson) if is_owned else "")


def as_understood(request: Request) -> Understood:
    """A request as its explanation shows it."""
    period = request.timing.period
    slots: dict[str, object] = {"period": period and period.said, "order": request.timing.order}
    if isinstance(request, Command):
        watch = request.watch if isinstance(request.watch, NewWatch) else None
        slots |= {"text": request.text, "everything": request.everything, "target": watch and watch.target}
        slots["due"] = watch and watch.due and format_wall(watch.due)
        return Understood(kind=request.kind, slots=_in_words(slots))
    parse = request.parse
    said = {slot: getattr(parse, slot) for slot in ("thing", "place", "time", "event", "state")} if parse else {}
    slots = said | slots
    slots |= {
        "thing": request.thing.name or said.get("thing"),
        "wants": request.detail or (parse and parse.is_question and request.wants),
        "taught": ", ".join(request.names),
        "task": request.task,
        "yours": request.owned,
        "risky": request.risky,
    }
    confidence = round(parse.confidence, 3) if parse else None
    return Understood(kind=request.kind, confidence=confidence, slots=_in_words(slots), filled=list(request.filled))


def _in_words(slots: dict[str, object]) -> dict[str, str]:
    return {slot: "yes" if value is True else str(value) for slot, value in slots.items() if value}


def _lists_steps(routed: Route, parse: Parse) -> bool:
    return routed.task == "routine_qa" and parse.kind in _LISTING and asks_for_the_steps(parse.request)


def _is_about_someone_unnamed(parse: Parse) -> bool:
    """ "What is she holding?" may be about the view. "What did she say?" has nothing to go by."""
    return parse.kind == "recall" and parse.follows and Anaphor.of(parse).personal and not parse.thing


def _are_of_one_label(earlier: Parse | None, later: Parse) -> bool:
    if earlier is None or not names_an_allergen(earlier.thing):
        return False
    return all(label_check(each.request, risky=each.risky) for each in (earlier, later))


def _time_told_of(base: Exchange | None) -> float | None:
    """What "then" and "before that" go by."""
    return base.answer.evidence[0].wall if base and base.answer.evidence else None


def _asks_more_than_a_list(parse: Parse) -> bool:
    """Whether a seeming request to list the notes has words left over, as "did I write my notes in pen?" has."""
    left_over = set(words.content_words(parse.timeless)) - _OF_LISTING
    return is_yes_or_no(parse.timeless) and sounds_of(parse.timeless)[:2] == ["did", "i"] and bool(left_over)


def _may_point_back(request: str) -> bool:
    """ "Is that mine?" may lean on an earlier exchange. "Is that my backpack?" names what it means."""
    return bool(re.search(_POINTS_BACK, request))
