"""On-device memory and question answering for wearable cameras."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wearbuddy.buddy import Buddy
    from wearbuddy.records import Answer, Evidence, Question
    from wearbuddy.settings import Settings
    from wearbuddy_models.errors import WearbuddyError

__all__ = ["Answer", "Buddy", "Evidence", "Question", "Settings", "WearbuddyError"]

# Imported on first use, so that a process pays only for the libraries that it needs.
_HOMES = {
    "Answer": "wearbuddy.records",
    "Buddy": "wearbuddy.buddy",
    "Evidence": "wearbuddy.records",
    "Question": "wearbuddy.records",
    "Settings": "wearbuddy.settings",
    "WearbuddyError": "wearbuddy_models.errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'wearbuddy' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
