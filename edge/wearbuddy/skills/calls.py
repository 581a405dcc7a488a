"""The record of what a model was given and what it wrote, for a person to check."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass

from wearbuddy.records.record import Record
from wearbuddy_models.arrays import Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import OPEN, Contest, LanguageModel, Picture, Prompt, Proposal, Schema


class Call(Record):
    given: tuple[str | Picture, ...]
    reply: str


@dataclass(frozen=True)
class Recorded:
    """A `LanguageModel` that tells `on_call` of each call to another."""

    model: LanguageModel
    on_call: Callable[[Call], None]

    def generate(
        self, prompt: Prompt, max_tokens: int, cancel: Cancellation, schema: Schema | None = None
    ) -> Generator[str, None, None]:
        reply = ""
        try:
            for piece in self.model.generate(prompt, max_tokens, cancel, schema):
                reply += piece
                yield piece
        finally:
            if reply:
                self._record(prompt, reply)

    def prepare(self, prompt: Prompt, cancel: Cancellation) -> None:
        self.model.prepare(prompt, cancel)

    def propose(
        self, prompt: Prompt, count: int, max_tokens: int, cancel: Cancellation, contest: Contest = OPEN
    ) -> list[Proposal]:
        proposals = self.model.propose(prompt, count, max_tokens, cancel, contest)
        self._record(prompt, "\n".join(f"{each.likelihood:.1f} nats: {each.text}" for each in proposals))
        return proposals

    def score(self, prompts: Sequence[Prompt], continuations: Sequence[str], cancel: Cancellation) -> Floats:
        scores = self.model.score(prompts, continuations, cancel)
        for prompt, row in zip(prompts, scores, strict=True):
            scored = zip(row, continuations, strict=True)
            self._record(prompt, "\n".join(f"{score:.1f} nats: {text}" for score, text in scored))
        return scores

    def _record(self, prompt: Prompt, reply: str) -> None:
        given = [part for turn in prompt if turn.parts for part in (f"\n[{turn.role}]\n", *turn.parts)]
        self.on_call(Call(given=tuple(given), reply=reply))
