"""Setting, listing, changing and cancelling watches, by voice. Where it could mean several, it asks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from wearbuddy.actions.schedule import NoTimeToCome, changed, times_named
from wearbuddy.changes import AddWatch, SetWatches
from wearbuddy.clock import local
from wearbuddy.drafts import Draft, unanswered
from wearbuddy.errors import InputError
from wearbuddy.language.alerts import name_of, promise_of, say_left
from wearbuddy.language.phrasing import say_clock, say_date
from wearbuddy.records.acts import Asked, Order, Sort
from wearbuddy.records.watches import JUST_RUNG_SECONDS, SNOOZABLE_SECONDS, Watch, WatchChange
from wearbuddy.store.tables import Tables
from wearbuddy.understanding.future import length_in, names_a_day, read_future
from wearbuddy.understanding.orders import is_about
from wearbuddy.understanding.requests import Command, Context
from wearbuddy.understanding.watches import Lacking

_NONE_SET = "You have no watches or reminders."
_READ_OUT = 5
_SLACK_SECONDS = 20.0  # between a request's arrival and its watch being stored
_NO_SUCH = "I found no such watch, so I changed nothing. "
_LACKING: dict[Lacking, str] = {
    "a thing": 'I have set nothing, since I did not catch what to look for. Name it, as in "watch for my keys".',
    "one or the other": "I have set nothing, since I can wait for a thing or for a time, but not for both at once.",
    "fewer words": "I have set nothing, since that is too long to keep. Say it in fewer words.",
}
_ONLY_WORDS = {
    "keep": "All right. I have changed nothing.",
    "halt": "I cannot pause or restart a timer, so I have changed nothing. I can add time to one, or cancel it.",
    "explain": 'Say, for example, "remind me at 8 to call home", "move that to 9", "snooze" or "cancel the reminder".',
}
_ONLY_ASKING = ("list", "next", "left")
_FOR_WHEN = {"move": "To when?", "extend": "By how long?", "shorten": "By how long?"}


@dataclass(frozen=True)
class WatchActions:
    store: Tables
    hears: bool
    reads: bool

    def add(self, command: Command, context: Context) -> Draft:
        watch = command.watch or "a time"
        if watch in ("a time", "am or pm") and command.parse:
            question = _asking_when(command, context.wall, is_of_the_hour=watch == "am or pm")
            return replace(unanswered(question), asks=Asked(about="time", parse=command.parse))
        if isinstance(watch, str):
            return unanswered(_LACKING[watch])
        if watch.kind == "heard" and not self.hears:
            return unanswered("I have set nothing, since I am not set to hear what is said.")
        if watch.kind == "read" and not self.reads:
            return unanswered("I have set nothing, since my text reader is switched off or missing.")
        if command.left_over:
            question = f"I did not follow all of that. Shall I {promise_of(watch, context.wall).rstrip('.')}?"
            return Draft(statement=question, asks=Asked(about="yes", parse=command.parse))
        return Draft(statement=f"I will {promise_of(watch, context.wall)}", change=AddWatch(watch))

    def obey(self, command: Command, context: Context) -> Draft:
        order = command.order or Order(verb="list")
        if order.verb in _ONLY_WORDS:
            return Draft(statement=_ONLY_WORDS[order.verb])
        now = context.wall
        watches = self.store.watches.all()
        if draft := self._about_what_rang(order, watches, now):
            return draft
        if not watches:
            return Draft(statement=_NONE_SET)
        meant = self._meant(order, watches, context)
        if order.verb in _ONLY_ASKING:
            if order.topic and not any(is_about(watch, order.topic) for watch in watches):
                unnamed = order.model_copy(update={"topic": ()})
                draft = self._tell(unnamed, self._meant(unnamed, watches, context), watches, now)
                return replace(draft, statement=f"I have none by that name. {draft.statement}", watches=())
            return self._tell(order, meant, watches, now)
        if order.is_bare and not meant and not (order.topic or order.when):
            return Draft(statement="I do not know which one you mean, so I have changed nothing.")
        if not meant:
            return self._naming(watches, _NO_SUCH, now)
        if len(meant) > 1 and order.which != "all":
            return self._asking_which(order, meant, now)
        order = order.model_copy(update={"among": tuple(watch.id for watch in meant)})
        if order.verb in _FOR_WHEN and not order.time:
            return self._about(meant, _FOR_WHEN[order.verb], asks=Asked(about="time", order=order))
        draft = self._change(order, meant, now)
        may_only_want_quiet = (
            order.verb == "stop" and meant[0].standing and not (order.topic or order.when or order.which)
        )
        if draft.change and (order.has_words_left or may_only_want_quiet):
            return self._confirming(order, meant, now)
        return draft

    def _about_what_rang(self, order: Order, watches: list[Watch], now: float) -> Draft | None:
        """ "Stop", "snooze", "done" and "five more minutes" are about the last alert, unless they name another."""
        rung = self._rung(SNOOZABLE_SECONDS if order.verb in ("snooze", "done") else JUST_RUNG_SECONDS, now)
        if rung is None or order.which == "all" or order.when or order.among or order.has_words_left:
            return None
        if order.verb == "stop" and not order.topic:
            return Draft(statement="It has stopped, and I have cancelled nothing.")
        verb = "snooze" if order.verb == "extend" and rung not in watches else order.verb
        is_named = is_about(rung, order.topic) and (order.sort == "alarm" or _is_of(order.sort, rung))
        if verb not in ("snooze", "done") or not is_named:
            return None
        return self._change(order.model_copy(update={"verb": verb}), [rung], now, has_just_rung=True)

    def _confirming(self, order: Order, meant: list[Watch], now: float) -> Draft:
        names = " and ".join(name_of(watch, now) for watch in meant[:_READ_OUT])
        names = f"{len(meant)} watches and reminders" if len(meant) > _READ_OUT else names
        verb = "cancel" if order.verb == "stop" else order.verb
        doing = f"mark {names} done" if verb == "done" else f"{verb} {names}"
        if verb in ("cancel", "skip") and names_a_day(order.when):
            doing += f", only for {order.when.removeprefix('for ')}"
        elif order.time:
            doing += f" {'to' if verb == 'move' else 'by'} {order.time.removeprefix('by ')}"
        opening = "I did not follow all of that." if order.has_words_left else "Nothing is ringing."
        confirmed = order.model_copy(update={"verb": verb, "has_words_left": False})
        return self._about(meant, f"{opening} Shall I {doing}?", Asked(about="yes", order=confirmed))

    def _change(self, order: Order, meant: list[Watch], now: float, *, has_just_rung: bool = False) -> Draft:
        """The reply says what became of each, so that a mistake is noticed."""
        kept: list[Watch] = []
        said = []
        for watch in meant:
            change = _change_for(order, watch, has_just_rung=has_just_rung)
            try:
                new = changed(watch, change, now, has_just_rung=has_just_rung) if change else None
            except InputError as error:
                is_the_time = order.verb == "move" and isinstance(error, NoTimeToCome)
                return self._about(
                    meant, "I have changed nothing. " + ("That time has passed." if is_the_time else str(error))
                )
            kept += [new] if new else []
            said.append(_outcome(watch, new, change, now))
        opening = ""
        if len(meant) > 1 and not kept:
            opening = f"I have cancelled {len(meant)} watches and reminders. "
        if len(meant) > _READ_OUT:
            opening += "These were the newest. "
        gone = {watch.id for watch in meant} - {watch.id for watch in kept}
        draft = self._about(meant, opening + " ".join(said[-_READ_OUT:]))
        return replace(draft, change=SetWatches(tuple(kept), tuple(gone)))

    def _meant(self, order: Order, watches: Sequence[Watch], context: Context) -> list[Watch]:
        """Those that fit every word which names them."""
        now = context.wall
        fitting = [
            watch
            for watch in watches
            if (order.among is None or watch.id in order.among)
            and is_about(watch, order.topic)
            and (not order.when or _is_set_for(order.when, watch, now))
            and (watch.due or order.verb in ("cancel", "stop", "list", "done"))
            and _is_of(order.sort, watch)
        ]
        if order.sort == "reminder" and order.verb not in _ONLY_ASKING:  # nobody means to lose their alarm by that word
            fitting = [watch for watch in fitting if watch.called != "alarm"] or fitting
        if order.spared:
            spared = self._meant(order.spared, watches if order.spared.which is None else fitting, context)
            return [watch for watch in fitting if spared and watch not in spared]
        if order.sort == "reminder" and order.which != "all":  # a timer is one only for want of any other
            fitting = [watch for watch in fitting if not watch.called] or fitting
        is_unnamed = order.is_bare and not (order.topic or order.when or order.among)
        if order.verb not in _ONLY_ASKING and (order.which == "that" or is_unnamed):
            last = self.store.history.last_of(context.asker)
            spoken_of = [watch for watch in fitting if last and watch.id in last.act.watches]
            if order.verb in ("extend", "shorten") and not spoken_of:  # "add five minutes"
                return [watch for watch in fitting if watch.counts_down or not order.is_bare]
            return spoken_of if spoken_of or is_unnamed else fitting
        if order.is_bare and order.verb == "skip":
            fitting = [watch for watch in fitting if watch.standing]
        if order.which == "next" or order.verb == "next":
            return sorted((watch for watch in fitting if watch.due), key=lambda watch: watch.due or 0)[:1]
        return fitting[:1] if order.which == "first" else fitting[-1:] if order.which == "last" else fitting

    def _tell(self, order: Order, meant: list[Watch], watches: list[Watch], now: float) -> Draft:
        if (order.verb, order.sort, order.which) == ("list", "reminder", "all") and not (order.topic or order.when):
            meant = watches  # to the wearer, any of them may be one
        if order.verb == "left" and order.sort == "any":
            meant = [watch for watch in meant if watch.counts_down] or meant
        if order.when and names_a_day(order.when):
            on_that_day = [watch.model_copy(update={"due": times_named(watch, order.when, now)[0]}) for watch in meant]
            meant = sorted(on_that_day, key=lambda watch: watch.due or 0)
            if not meant:
                return Draft(statement=f"You have no {'reminder' if order.sort == 'any' else order.sort} set for then.")
        if not meant:
            return self._naming(watches, f"I found no such {'watch' if order.sort == 'any' else order.sort}. ", now)
        if order.verb == "left":
            return self._about(meant, " ".join(say_left(watch, now) for watch in meant[-_READ_OUT:]))
        return self._naming(meant, "", now)

    def _asking_which(self, order: Order, meant: list[Watch], now: float) -> Draft:
        *others, last = (name_of(watch, now) for watch in meant[:_READ_OUT])
        more = f", or one of {len(meant) - _READ_OUT} more" if len(meant) > _READ_OUT else ""
        asked = Asked(about="which", order=order.model_copy(update={"among": tuple(watch.id for watch in meant)}))
        return self._about(meant, f"Which one: {', '.join(others)}, or {last}{more}?", asked)

    def _rung(self, within: float, now: float) -> Watch | None:
        """The watch that has just alerted, though that may have ended it."""
        alert = next((each for each in self.store.alerts.newest(1) if now - each.wall < within), None)
        return self.store.watch_or_ended(alert.watch) if alert and alert.watch else None

    def _naming(self, watches: list[Watch], opening: str, now: float) -> Draft:
        newest = watches[-_READ_OUT:]
        if len(watches) > len(newest):
            opening += f"You have {len(watches)} watches and reminders. These are the last {_READ_OUT}. "
        draft = self._about(newest, opening + " ".join(f"I will {promise_of(watch, now)}" for watch in newest))
        return replace(draft, watches=()) if opening else draft

    def _about(self, watches: list[Watch], statement: str, asks: Asked | None = None) -> Draft:
        return Draft(
            statement=statement,
            asks=asks,
            watches=tuple(watch.id for watch in watches),
            drew_on=self.store.watches.drew_on(watches) | self.store.alerts.drew_on(watches),
            subjects=frozenset(watch.subject for watch in watches if watch.subject),
        )


def _asking_when(command: Command, now: float, *, is_of_the_hour: bool) -> str:
    assert command.parse is not None
    future = read_future(command.parse.time, now, command.kind)
    if is_of_the_hour and future:
        hour = local(future.wall)
        return (
            f"Is that {hour.hour % 12 or 12}{f':{hour:%M}' if hour.minute else ''} in the morning, or in the evening?"
        )
    return f"I have set nothing yet. {'For how long' if command.kind == 'timer' else 'For what time'}?"


def _change_for(order: Order, watch: Watch, *, has_just_rung: bool) -> WatchChange | None:
    """None removes it. To cancel one day of a series is to skip that day."""
    day = order.when if names_a_day(order.when) else None
    if order.verb in ("cancel", "stop", "skip"):
        return (
            WatchChange(action="skip", time=day)
            if watch.due and watch.standing and (day or order.verb == "skip")
            else None
        )
    if order.verb in ("extend", "shorten"):
        return WatchChange(
            action="extend", seconds=(length_in(order.time) or 0) * (-1 if order.verb == "shorten" else 1)
        )
    if order.verb == "snooze" and not has_just_rung and (seconds := length_in(order.time or "10 minutes")):
        return WatchChange(action="extend", seconds=seconds)
    return WatchChange(action=order.verb, time=order.time or None)


def _outcome(old: Watch, new: Watch | None, change: WatchChange | None, now: float) -> str:
    if change and change.action == "done":
        return (
            f"That is done. Next, I will {promise_of(new, now)}" if new else f"I have marked {name_of(old, now)} done."
        )
    if new is None:
        return f"I will no longer {promise_of(old, now)}"
    if change and change.action == "skip":
        days = sorted(set(new.skipped) - set(old.skipped))
        skipped = " and ".join(say_date(day, now) for day in days[:2]) or say_clock(old.due or now)
        return f"I am skipping {skipped}{' and more' * (len(days) > 2)}. I will {promise_of(new, now)}"
    return f"I will {promise_of(new, now)}"


def _is_of(sort: Sort, watch: Watch) -> bool:
    if watch.does:
        return sort in ("pause", "any")
    if sort == "pause":
        return False
    if sort in ("timer", "alarm"):
        return watch.called == sort
    return sort == "any" or watch.kind == "time" or watch.say is not None


def _is_set_for(time: str, watch: Watch, now: float) -> bool:
    """A length, as in "the ten minute timer", is the one that it was set for."""
    if watch.due and (seconds := length_in(time)):
        return any(abs(watch.due - start - seconds) <= _SLACK_SECONDS for start in (watch.created, now))
    series = read_future(time, now)
    if series and series.every and not (watch.standing and series.wall_time):
        return watch.standing and watch.cooldown_seconds == series.every
    return bool(times_named(watch, time, now))
