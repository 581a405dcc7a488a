"""Questions and answers, as the API returns them and `--json` prints them."""

from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict

from wearbuddy.clock import parse_time
from wearbuddy.errors import InputError

MAX_QUESTION_CHARACTERS = 1000

Tier: TypeAlias = Literal["active", "semi-active", "low-active"]
QuestionId: TypeAlias = str | int


def clean_text(text: str) -> str:
    """One line of printable text, of bounded length."""
    text = " ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in text).split())
    if not text:
        raise InputError("The question is empty.")
    if len(text) > MAX_QUESTION_CHARACTERS:
        raise InputError(f"The question has {len(text)} characters. The limit is {MAX_QUESTION_CHARACTERS}.")
    return text


class Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Question(Record):
    """`at` is in seconds from the first frame, or a time such as "1:05"."""

    question: Annotated[str, AfterValidator(clean_text)]
    at: Annotated[float, BeforeValidator(parse_time)]
    id: QuestionId | None = None


class Evidence(Record):
    """A frame behind an answer. `t` is in its recording's stream seconds, and `wall` in Unix seconds."""

    t: float
    tier: Tier
    frame: int
    wall: float


class Answer(Record):
    id: QuestionId
    at: float
    question: str
    rephrased: str
    answer: str
    seen: bool
    base: QuestionId | None
    evidence: list[Evidence]
    answered_by: Literal["device", "host"]
    first_token_ms: float
    total_ms: float
    timings: dict[str, float]
