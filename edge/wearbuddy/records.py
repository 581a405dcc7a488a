"""Questions and answers, as the API returns them and `--json` prints them."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from wearbuddy.clock import parse_time
from wearbuddy.errors import InputError
from wearbuddy_models.prompt import WHOLE, Box

MAX_QUESTION_CHARACTERS = 1000

Tier: TypeAlias = Literal["active", "semi-active", "low-active"]
QuestionId: TypeAlias = str | int


def clean_text(text: str, what: str = "question") -> str:
    """One line of printable text, of bounded length."""
    text = " ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text).split())
    if not text:
        raise InputError(f"The {what} is empty.")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"The {what} has {len(text)} characters. The limit is {MAX_QUESTION_CHARACTERS}.")
    return text


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Question(Record):
    """`at` is in seconds from the first frame, or a time such as "1:05"."""

    question: Annotated[str, AfterValidator(clean_text)]
    at: Annotated[float, BeforeValidator(parse_time)]
    id: QuestionId | None = None
    choices: tuple[Annotated[str, AfterValidator(lambda text: clean_text(text, "choice"))], ...] = Field(
        (), max_length=26
    )


class Feedback(Record):
    """The wearer's verdict on an answer and, if given, the correct `answer`."""

    right: bool
    answer: Annotated[str, AfterValidator(lambda text: clean_text(text, "answer"))] | None = None


class Cue(Record):
    """Where the wearer's attention was. A gaze point is a box with no size."""

    kind: Literal["gaze", "hands", "described"]
    box: Box
    source: Literal["measured", "detected", "assumed"]


class Evidence(Record):
    """A frame behind an answer. `t` is in its recording's stream seconds, and `wall` in Unix seconds.

    `box` is the part of it that the question is about.
    """

    t: float
    tier: Tier
    frame: int
    wall: float
    box: Box = WHOLE


class Answer(Record):
    id: QuestionId
    at: float
    question: str
    rephrased: str
    answer: str
    seen: bool
    stale: bool = Field(False, description="the newest frame was too old to count as the present")
    base: QuestionId | None
    evidence: list[Evidence]
    cues: list[Cue]
    verdict: Literal["yes", "no"] | None = Field(None, description="the bank's, where it was asked for one")
    decisive: list[str] = Field([], description="the bank entries that the answer rests on")
    answered_by: Literal["device", "host"]
    restarted: bool = Field(False, description="the host was lost mid-answer, and the device began again")
    first_token_ms: float
    total_ms: float
    timings: dict[str, float]


class PastAnswer(Answer):
    feedback: Feedback | None = None


class Found(Evidence):
    """A frame that a search found. `box` is its best region."""

    score: float


class Stretch(Record):
    """A part of the timeline, in Unix seconds. `t` is the stream time of its start."""

    kind: Literal["scene", "summary", "gap"]
    start: float
    end: float
    t: float
    tier: Tier | None = None
    cluster: int | None = None
    frame: int | None = None
    text: str = ""


class Forgotten(Record):
    frames: int
    summaries: int
    answers: int
    bank_clips: int
