"""Which language model does what. By default, one does it all."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from wearbuddy_models.manifest import Capabilities
from wearbuddy_models.prompt import LanguageModel

RoleName: TypeAlias = Literal["filter", "summary", "answer", "bank"]


class Role(NamedTuple):
    model: LanguageModel
    able: Capabilities


@dataclass(frozen=True)
class Roles:
    filter: Role
    summary: Role
    answer: Role
    bank: Role
