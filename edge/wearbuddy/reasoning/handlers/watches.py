"""Setting, listing and cancelling watches, by voice."""

from wearbuddy.engines.engine import Commission
from wearbuddy.language.alerts import promise_of
from wearbuddy.language.plan import Plan
from wearbuddy.language.wishes import WatchRequest
from wearbuddy.reasoning.deeds import AddingWatch, RemovingWatches
from wearbuddy.reasoning.findings import Findings, unanswered
from wearbuddy.reasoning.handlers.handler import Talk
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.watches import Watch
from wearbuddy.search.wording import share_in

_NONE_SET = "You have no watches or reminders."
_READ_OUT = 5
_LACKING = {
    "a time": 'I have set nothing, since I did not catch when. Say, for example, "remind me at 8 to call home".',
    "a thing": 'I have set nothing, since I did not catch what to look for. Name it, as in "watch for my keys".',
}


class Watches(Talk):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        request = plan.watch
        assert request is not None
        if request.action == "add":
            return self._add(request, inquiry)
        watches = self.means.store.watches.all()
        if not watches:
            return Findings(statement=_NONE_SET)
        if request.action == "cancel":
            return self._cancel(request, watches, inquiry)
        return self._naming(watches, "", inquiry)

    def _add(self, request: WatchRequest, inquiry: Inquiry) -> Findings:
        wish = request.wish
        if wish is None:
            return unanswered(_LACKING[request.lacks or "a time"])
        if wish.kind == "heard" and not self.means.hears:
            return unanswered("I have set nothing, since I am not set to hear what is said.")
        if wish.kind == "read" and self.means.pages is None:
            return unanswered("I have set nothing, since my text reader is switched off or missing.")
        return Findings(statement=f"I will {promise_of(wish, inquiry.wall)}", deed=AddingWatch(wish))

    def _cancel(self, request: WatchRequest, watches: list[Watch], inquiry: Inquiry) -> Findings:
        """With no topic, it is the newest that is meant."""
        meant = watches if request.everything else watches[-1:]
        if request.topic:
            fits = [share_in(promise_of(watch, inquiry.wall), request.topic) for watch in watches]
            meant = [watch for watch, fit in zip(watches, fits, strict=True) if fit == max(fits) > 0]
        if not meant:
            return self._naming(watches, "I found no such watch, so I cancelled nothing. ", inquiry)
        what = f"no longer {promise_of(meant[0], inquiry.wall)}"
        return Findings(
            statement=f"I will {what}" if len(meant) == 1 else f"I have cancelled {len(meant)} watches and reminders.",
            deed=RemovingWatches(tuple(watch.id for watch in meant)),
            drew_on=self.means.store.watches.drew_on(meant),
        )

    def _naming(self, watches: list[Watch], opening: str, inquiry: Inquiry) -> Findings:
        newest = watches[-_READ_OUT:]
        if len(watches) > len(newest):
            opening += f"You have {len(watches)} watches and reminders. These are the newest. "
        return Findings(
            statement=opening + " ".join(f"I will {promise_of(watch, inquiry.wall)}" for watch in newest),
            drew_on=self.means.store.watches.drew_on(newest),
            subjects=frozenset(watch.subject for watch in newest if watch.subject),
        )
