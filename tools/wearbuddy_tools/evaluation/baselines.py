"""The same model without memory search, routing or rephrasing: what the rest is measured against."""

from wearbuddy.memory.entries import Exchange, FrameRef, Span
from wearbuddy.reasoning.answering import BRIEFLY, Answerer, Brief
from wearbuddy.reasoning.asking import Asking
from wearbuddy.reasoning.summaries import spread
from wearbuddy.records import Evidence
from wearbuddy.runtime.pipeline import Pipeline
from wearbuddy_models.prompt import Picture, chat

_SPREAD_FRAMES = 4
_CHARACTERS_PER_TOKEN = 3


class Baseline:
    """Shows the model the current frame or, if `whole_past`, frames spread over the recording and the whole history."""

    def __init__(self, pipeline: Pipeline, *, whole_past: bool) -> None:
        self._pipeline, self._whole_past = pipeline, whole_past
        self._answerer = Answerer(pipeline.models.roles.answer.model, "scored", pipeline.timer)

    def next_job(self, now: FrameRef | None) -> None:
        return None

    def answer(self, asking: Asking) -> Exchange:
        pipeline, now, question = self._pipeline, asking.now, asking.question
        frames, history = [now], []
        if self._whole_past:
            frames = [*spread(pipeline.store.frames(Span(end=now.wall))[:-1], _SPREAD_FRAMES - 1), now]
            history = [(exchange.answer.question, exchange.trusted_answer) for exchange in pipeline.store.history()]
        while len(str(history)) > _CHARACTERS_PER_TOKEN * pipeline.settings.context_tokens // 2:
            history.pop(0)
        pictures = tuple(Picture(frame.id) for frame in frames)
        with pipeline.timer.collect() as timings:
            if question.choices:
                brief = Brief(question.question, pictures, tuple(history), choices=question.choices)
                self._answerer.answer(brief, asking.say, asking.cancel)
            else:  # the wording that serves the full system best serves the baselines too
                prompt = chat(*pictures, f"{question.question}\n{BRIEFLY}", after=history)
                self._answerer.speak(pipeline.models.roles.answer.model.generate(prompt, 32, asking.cancel), asking.say)
        evidence = [
            Evidence(t=f.t, tier=pipeline.tiers.tier_of(f, now), frame=f.id, wall=f.wall) for f in reversed(frames)
        ]
        return Exchange(
            answer=asking.finish(question.question, evidence, timings), reply=asking.text, recording=now.recording
        )
