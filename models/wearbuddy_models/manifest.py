"""The description of a bundle: where its models came from, how to feed them and what they can do."""

import hashlib
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from wearbuddy_models.prompt import WHOLE, Box

FORMAT = 1

EncoderPrecision = Literal["fp32", "int8"]
EnginePrecision = Literal["fp16", "fp32"]
GraphName = Literal["image", "text", "tower"]
Quantisation = Literal["F16", "Q8_0", "Q4_K_M"]
FormName = Literal["scored", "prompted"]
# A bare name, so that a manifest cannot point outside its folder.
FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class FileRecord(_Record):
    size: int
    sha256: str


class Origin(_Record):
    name: str
    revision: str | None
    sha256: dict[str, str]


class Preprocessing(_Record):
    """A picture is stretched to a square of `size`; `mean` and `std` are applied inside the graph."""

    size: int = Field(gt=0)
    resample: Literal["bilinear", "bicubic", "lanczos"]
    mean: tuple[float, float, float]
    std: tuple[float, float, float]


class Calibration(_Record):
    """Cosine distances and similarities that depend on the encoder."""

    eps: float = Field(gt=0, description="DBSCAN's neighbourhood radius")
    novelty: float = Field(gt=0, description="how far a frame must be from recent keyframes to become one")
    seen: float = Field(gt=0, description="a phrase's score in a region at which it is as likely there as not")
    same: float = Field(
        0.88, gt=0, lt=1, description="the similarity at which two views are as likely one thing as not"
    )


class IndexManifest(_Record):
    """The image and text encoder that makes frames searchable."""

    source: Origin
    preprocessing: Preprocessing
    dimensions: int = Field(gt=0)
    views: tuple[Box, ...] = Field((WHOLE,), min_length=1, description="the region behind each row of the output")
    image: dict[EncoderPrecision, FileName]
    text: dict[EncoderPrecision, FileName]
    tokenizer: FileName
    text_length: int = Field(gt=0)
    pad_token: int
    calibration: Calibration
    background: tuple[float, ...] = Field((), description="the mean vector of vague phrases", repr=False)

    @property
    def identity(self) -> str:
        """Equal for encoders whose vectors can be compared, whatever their precision, back end or name."""
        weights = sorted(digest for name, digest in self.source.sha256.items() if not name.endswith(".json"))
        return hashlib.sha256(repr((weights, self.preprocessing.size, [*map(tuple, self.views)])).encode()).hexdigest()[
            :16
        ]


class ChatFormat(_Record):
    """The control text around turns and pictures. Nothing else is ever read as control tokens."""

    begin: str
    user: str
    assistant: str
    before_text: str
    end_turn: str
    before_picture: str
    after_picture: str
    first_user: str | None = Field(None, description="in place of `user` for the first turn")


class Capabilities(_Record):
    form: FormName = Field(description="whether decisions are prompted for, or scored from likelihoods")
    vision: bool = True
    grounding: bool = False


class LanguageManifest(_Record):
    """The multimodal model: a vision tower, and a text model that reads the tower's tokens."""

    source: Origin
    preprocessing: Preprocessing
    tokens_per_picture: int = Field(gt=0)
    width: int = Field(gt=0)
    tower: dict[EncoderPrecision, FileName]
    weights: dict[Quantisation, FileName]
    mmproj: FileName
    chat: ChatFormat
    capabilities: Capabilities


class Manifest(_Record):
    format: int = FORMAT
    index: IndexManifest
    language: LanguageManifest
    files: dict[FileName, FileRecord]

    def graph_files(self, graph: GraphName) -> dict[EncoderPrecision, str]:
        return {"image": self.index.image, "text": self.index.text, "tower": self.language.tower}[graph]
