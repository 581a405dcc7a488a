"""Questions about what the wearer did. An account comes from summaries or, for a short period, from a frame."""

from dataclasses import replace

from wearbuddy.engines.engine import Commission
from wearbuddy.language import phrasing
from wearbuddy.language.accounts import Stay, account_of
from wearbuddy.language.captions import sentences, typical
from wearbuddy.language.plan import Plan
from wearbuddy.reasoning.doubt import NO_ANSWER
from wearbuddy.reasoning.findings import Findings
from wearbuddy.reasoning.handlers.handler import Handler
from wearbuddy.reasoning.reasoning import Inquiry
from wearbuddy.records.memories import Note
from wearbuddy.search.query import Thing
from wearbuddy.search.summaries import covering
from wearbuddy.sequences import spread
from wearbuddy.skills.answerer import Signs
from wearbuddy.store.frames import FrameRef
from wearbuddy.store.spans import Span
from wearbuddy_models.prompt import Picture

_SHORTEST_SECONDS = 90  # that summaries tell better than a frame
_SUMMARIES = 16
_CAPTIONS = 6
_EVIDENCE = 3
_SAMPLED = 200
_STAYS = 5


class Recount(Handler):
    def gather(self, inquiry: Inquiry, plan: Plan, commission: Commission) -> Findings:
        means = self.means
        timing = plan.timing
        with means.timer.span("retrieval"):
            span, drew_on = self.bounds(inquiry, plan, commission)
            allowed = means.tiers.allowed(span, inquiry.now)
            is_a_moment = timing.relation or timing.order or allowed.end - allowed.start < _SHORTEST_SECONDS
            summaries = [] if is_a_moment else spread(covering(means.store.notes, allowed), _SUMMARIES)
            frames = list(
                means.store.frames.kept(each.frames[0] for each in spread(summaries, _EVIDENCE) if each.frames)
            )
            if not frames:
                found = means.retriever.by_time(timing, span, inquiry.now, None)
                return Findings(found, pictures=tuple(Picture(each.frame.id) for each in found), drew_on=drew_on)
            captions = typical(sentences(each.text for each in summaries), _CAPTIONS)
            notes = tuple(caption for caption in captions if self._is_borne_out(caption, summaries, inquiry))
            findings = Findings(
                [means.tiers.whole(frame, inquiry.now) for frame in frames],
                notes=notes,
                drew_on=drew_on | means.store.notes.drew_on(summaries),
            )
            if inquiry.question.choices:
                return findings
            account = account_of(self._stays(summaries, allowed, notes), inquiry.wall)
            if means.engine.form.is_capable:
                return replace(findings, notes=(*notes, account) if notes else ())
            if not account:
                return replace(findings, statement="You saw nothing that I can name.", signs=NO_ANSWER.signs)
            return replace(findings, statement=account, signs={"account": 1.0})

    def tell(self, inquiry: Inquiry, plan: Plan, findings: Findings, commission: Commission) -> Signs:
        if findings.pictures:
            plan = replace(plan, timeless="What am I doing?")
        elif not findings.statement and not findings.notes:  # no caption was borne out, so it gets the frames
            findings = replace(findings, pictures=tuple(Picture(each.frame.id) for each in findings.sightings))
        return super().tell(inquiry, plan, findings, commission)

    def signs_of_evidence(self, inquiry: Inquiry, findings: Findings) -> Signs:
        """One dark frame does not make a whole period dark."""
        signs = super().signs_of_evidence(inquiry, findings) if findings.pictures else {}
        return signs | {"recalled": 1.0}

    def when_it_was(self, inquiry: Inquiry, plan: Plan, frame: FrameRef) -> str:
        """An account is of a period, so no one time dates it."""
        return ""

    def _stays(self, summaries: list[Note], span: Span, captions: tuple[str, ...]) -> list[Stay]:
        """The longest stays in one place, in their order. A frame whose place is unclear carries the stay on."""
        scenery = self.means.scenery
        sampled = spread([(frame, each) for each in summaries for frame in each.frames], _SAMPLED)
        told_by = dict(sampled)
        frames = [frame for frame in self.means.store.frames.kept(told_by) if span.start <= frame.wall <= span.end]
        runs: list[tuple[str, list[FrameRef]]] = []
        for frame in sorted(frames, key=lambda each: each.wall):
            place = scenery.place([frame])
            if runs and place in ("", runs[-1][0]) and frame.recording == runs[-1][1][-1].recording:
                runs[-1][1].append(frame)
            else:
                runs.append((place, [frame]))
        longest = sorted(runs, key=lambda run: -len(run[1]))[:_STAYS]
        stays = []
        for place, run in (run for run in runs if run in longest):
            own = tuple(caption for caption in captions if any(caption in told_by[frame.id].text for frame in run))
            captions = tuple(caption for caption in captions if caption not in own)
            stays.append(Stay(run[0].wall, place, scenery.activity(run), own))
        return stays

    def _is_borne_out(self, caption: str, summaries: list[Note], inquiry: Inquiry) -> bool:
        """Whether the frames of its time plainly show a caption's main thing. A stored one may be unchecked."""
        thing = phrasing.main_thing(caption)
        summary = next(each for each in summaries if caption in each.text)
        if not thing:
            return True
        span = Span(summary.wall, summary.end_wall)
        found = self.means.retriever.by_thing(Thing(thing, thing), None, span, inquiry.now)
        return any(each.match >= self.means.tiers.index.calibration.seen for each in found)
