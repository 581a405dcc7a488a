"""Summaries of summaries, by hour and by day, so that an account of any period fits one prompt."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from wearbuddy.english.words import content_words, singular
from wearbuddy.memory.entries import FrameRef, Span, Summary
from wearbuddy.memory.reader import StoreReader
from wearbuddy.reasoning.structured import quoted
from wearbuddy.reasoning.summaries import sentences, spread
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import LanguageModel, chat

_LEVELS: tuple[tuple[Literal["hour", "day"], str, int], ...] = (("hour", "window", 3600), ("day", "hour", 86400))
_SENTENCES = 4
_MAX_NOTES = 16
_ROLLUP_TOKENS = 96


class RollUps:
    """Hours and days count from a recording's start, so that a change of the clock moves none of them.

    A capable `writer` condenses the notes in its own words. Without one, the most typical are kept as they are.
    """

    def __init__(self, store: StoreReader, writer: LanguageModel | None) -> None:
        self._store, self._writer = store, writer

    def due(self, now: FrameRef) -> tuple[Literal["hour", "day"], list[Summary]] | None:
        for level, below, seconds in _LEVELS:
            done = self._store.summarised_until(now.recording, level) or 0.0
            if (self._store.summarised_until(now.recording, below) or 0.0) - done <= seconds:
                continue
            later = self._store.summaries(Span(now.wall - now.t + done, now.wall), below)
            later = [part for part in later if part.recording == now.recording and part.end_t > done]
            return level, [part for part in later if part.end_t <= max(done + seconds, later[0].end_t)]
        return None

    def roll_up(self, level: Literal["hour", "day"], parts: Sequence[Summary], cancel: Cancellation) -> Summary:
        notes = [sentence for part in parts for sentence in sentences(part.text)]
        if self._writer:
            prompt = chat(
                f"Notes from a wearable camera, in order: {quoted(typical(notes, _MAX_NOTES))}\n"
                f"Tell what the wearer did and where, in at most {_SENTENCES} short sentences. Add nothing of your own."
            )
            text = "".join(self._writer.generate(prompt, _ROLLUP_TOKENS, cancel)).strip()
        else:
            text = " ".join(typical(notes, _SENTENCES))
        frames = tuple(frame for part in parts for frame in part.frames)
        return Summary(parts[0].recording, level, parts[0].start_t, parts[-1].end_t, text, frames)

    def covering(self, span: Span) -> list[Summary]:
        """At most 16 summaries that tell of `span`, as coarse as fits inside it, oldest first."""
        chosen: list[Summary] = []
        for level in ("day", "hour", "window"):
            found = self._store.summaries(span, level, inside=level != "window")
            chosen += [each for each in found if not any(_within(each, coarser) for coarser in chosen)]
        return spread(sorted(chosen, key=lambda each: (each.recording, each.start_t)), _MAX_NOTES)


def _within(part: Summary, whole: Summary) -> bool:
    return part.recording == whole.recording and whole.start_t <= part.start_t and part.end_t <= whole.end_t


def typical(notes: Sequence[str], count: int) -> list[str]:
    """The notes that between them cover the commonest words, in their order."""
    words = [{singular(word) for word in content_words(note)} for note in notes]
    weights = Counter(word for each in words for word in each)
    chosen: list[int] = []
    while len(chosen) < count and weights:
        best = max(
            range(len(notes)), key=lambda place: sum(weights[word] for word in words[place]) / (len(words[place]) + 3)
        )
        chosen.append(best)
        for word in words[best]:
            del weights[word]
    return [notes[place] for place in sorted(chosen)]
