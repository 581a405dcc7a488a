"""Which language model does what. By default, one does it all."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from wearbuddy_models.capacity import Capacity
from wearbuddy_models.manifest import Capabilities
from wearbuddy_models.prompt import LanguageModel


class Role(NamedTuple):
    model: LanguageModel
    able: Capabilities
    capacity: Capacity


@dataclass(frozen=True)
class Roles:
    filter: Role
    summary: Role
    answer: Role
    bank: Role


class Models(Protocol):
    """The language models that a process has loaded."""

    roles: Roles
    backends: dict[str, str]

    def wipe(self) -> None:
        """Drops all that they have cached of earlier prompts."""
