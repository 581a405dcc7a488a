"""How a command gets at the settings, the service and the wearer's memory."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wearbuddy import Settings
    from wearbuddy.memory.store import Store
    from wearbuddy.web.client import Client


def settings_with(**flags: object) -> "Settings":
    from wearbuddy import Settings

    return Settings(**{name: value for name, value in flags.items() if value is not None})


def client() -> "Client":
    from wearbuddy.web.client import Client

    return Client(settings_with().home)


def existing_store(home: Path) -> "Store":
    """For when no service runs. A mistyped home is an error, not a new memory."""
    from wearbuddy.memory.schema import connect
    from wearbuddy.memory.store import Store

    connect(home, writable=False).close()
    return Store(home)
