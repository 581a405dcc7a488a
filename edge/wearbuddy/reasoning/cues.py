"""Ego-cues: where the wearer was looking and where their hands were, which pick the region that "this" means."""

from dataclasses import dataclass

from pydantic import Field

from wearbuddy.english.sentence import Sentence
from wearbuddy.memory.entries import FrameRef
from wearbuddy.memory.tiers import Tiers
from wearbuddy.reasoning.protocols import Encoder
from wearbuddy.reasoning.structured import Reply, ask_for, quoted
from wearbuddy.records import Cue
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.prompt import Box, LanguageModel, Picture

_CROP = 0.55  # of the frame's side: a guess needs room for error
_MEASURED_CROP = 0.4
_HANDLING = r"\b(hands?|fingers?|hold\w*|carr(y|ying)|grab\w*|pick\w*|tak(e|ing)|touch\w*|point\w*|us(e|ing))\b"
_HANDS = "hands holding something"
_CENTRE = Box(0.5, 0.5, 0.5, 0.5)
_WITHIN_REACH = Box(0.25, 0.45, 0.75, 0.85)  # where a head-worn camera usually sees the hands
GRID = 1000


@dataclass(frozen=True)
class Attention:
    cues: list[Cue]
    focus: Box | None  # None if nothing was measured or detected


class _Grounding(Reply):
    target: list[int] | None = Field(min_length=4, max_length=4)
    hands: list[int] | None = Field(min_length=4, max_length=4)


def around(box: Box, side: float = _CROP) -> Box:
    """A crop of at least `side`, centred on `box` as far as the frame allows. On a grid, so that crops repeat."""
    side = min(1.0, max(side, box.x1 - box.x0, box.y1 - box.y0))
    x, y = (min(max(round((low + high - side) * 10) / 20, 0.0), 1 - side) for low, high in (box[::2], box[1::2]))
    return Box(*(round(edge, 3) for edge in (x, y, x + side, y + side)))


def gazed_at(frame: FrameRef) -> Box | None:
    return around(Box(*frame.gaze, *frame.gaze), _MEASURED_CROP) if frame.gaze else None


class CueFinder:
    """`grounder` is the language model, if it can point. Else the index encoder's regions give an estimate."""

    def __init__(self, encoder: Encoder, tiers: Tiers, grounder: LanguageModel | None, seen_above: float) -> None:
        self._encoder, self._tiers, self._grounder, self._seen_above = encoder, tiers, grounder, seen_above

    def find(self, question: str, subject: str, frame: FrameRef, cancel: Cancellation) -> Attention:
        if self._grounder and not frame.gaze:
            target, hands = self._ground(self._grounder, question, frame, cancel)
        else:
            target, hands = self._locate(subject, frame) if subject else None, self._locate(_HANDS, frame)
        gaze = Cue(kind="gaze", box=Box(*frame.gaze, *frame.gaze), source="measured") if frame.gaze else None
        cues = [
            gaze or Cue(kind="gaze", box=_CENTRE, source="assumed"),
            Cue(kind="hands", box=hands or _WITHIN_REACH, source="detected" if hands else "assumed"),
            *([Cue(kind="described", box=target, source="detected")] if target else []),
        ]
        if gaze:
            return Attention(cues, gazed_at(frame))
        handled = hands if Sentence(question).matches(_HANDLING) else None
        focus = target or handled if self._grounder else handled or target
        return Attention(cues, around(focus) if focus else None)

    def _locate(self, phrase: str, frame: FrameRef) -> Box | None:
        sighting = self._tiers.look_at(frame, self._encoder.embed_phrase(phrase), frame)
        return sighting.box if sighting.match >= self._seen_above / 2 else None

    def _ground(
        self, model: LanguageModel, question: str, frame: FrameRef, cancel: Cancellation
    ) -> tuple[Box | None, Box | None]:
        reply = ask_for(
            model,
            _Grounding,
            cancel,
            Picture(frame.id),
            f"The wearer of this camera asks: {quoted(question)}\nReply in JSON with two boxes, each [left, top, "
            f'right, bottom] from 0 to {GRID}, or null: "target" around the thing meant, and "hands" around the '
            "wearer's hands.",
        )
        return (to_box(reply.target), to_box(reply.hands)) if reply else (None, None)


def to_box(edges: list[int] | None) -> Box | None:
    box = Box(*(edge / GRID for edge in edges)) if edges else None
    return box if box and 0 <= box.x0 < box.x1 <= 1 and 0 <= box.y0 < box.y1 <= 1 else None
