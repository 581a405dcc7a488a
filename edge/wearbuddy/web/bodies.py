"""What clients send."""

from typing import Annotated

from pydantic import AfterValidator, Base64Bytes, BaseModel, ConfigDict, Field, model_validator

from wearbuddy.bank.entries import FRAMES_PER_CLIP, Kind
from wearbuddy.bank.lessons import MAX_CLIPS
from wearbuddy.records import QuestionId, clean_text


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Ask(Body):
    question: Annotated[str, AfterValidator(clean_text)]
    choices: tuple[str, ...] = Field((), max_length=26)
    stream: bool = Field(False, description="reply in JSON Lines: `text`, `restarted`, and last `answer` or `detail`")


class Verdict(Body):
    id: QuestionId | None = Field(None, description="the answer's id; by default the latest")
    right: bool = False
    answer: str | None = Field(None, description="the correct answer")


class Gaze(Body):
    """Fractions of the frame, from its top left corner."""

    x: float = Field(ge=0, le=1)
    y: float = Field(ge=0, le=1)


class Forget(Body):
    start: str | float | None = Field(None, alias="from")
    end: str | float | None = Field(None, alias="to")
    all: bool = False

    @model_validator(mode="after")
    def _says_what(self) -> "Forget":
        if [self.start is None, self.end is None] != [self.all] * 2:
            raise ValueError("give both `from` and `to`, or `all` alone")
        return self


class ClipBody(Body):
    pictures: list[Base64Bytes] = Field(min_length=1, max_length=FRAMES_PER_CLIP)
    seconds: float = Field(0, ge=0)


class Teach(Body):
    """A photo is a clip of one picture. Without `clips`, the last `seconds` of the live view are taught."""

    name: str
    kind: Kind = "object"
    clips: list[ClipBody] = Field([], max_length=MAX_CLIPS)
    seconds: float | None = Field(None, gt=0, le=3600)


class Edit(Body):
    descriptor: str
