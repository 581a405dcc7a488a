"""How a command gets at the wearer's memory."""

from contextlib import closing
from typing import TYPE_CHECKING

from wearbuddy_tools.commands.options import Flags

if TYPE_CHECKING:
    from wearbuddy.api.client import Client
    from wearbuddy.runtime.companion import Companion
    from wearbuddy.runtime.local_runtime import LocalRuntime
    from wearbuddy.store.store import Access


def service(flags: Flags) -> "closing[Client]":
    """The running service."""
    from wearbuddy.api.client import Client

    return closing(Client.local(flags.settings().home))


def companion(flags: Flags, access: "Access") -> "closing[Companion]":
    """The running service, or else the memory itself. Models load only if a call needs them."""
    from wearbuddy.api.client import Client
    from wearbuddy.runtime.local_runtime import LocalRuntime

    settings = flags.settings()
    return closing(Client.find(settings.home) or LocalRuntime(settings, settings.home, access))


def stored(flags: Flags) -> "closing[LocalRuntime]":
    """The memory itself, to be read. It does not wait for a service, so it works even while one hangs."""
    from wearbuddy.runtime.local_runtime import LocalRuntime

    settings = flags.settings()
    return closing(LocalRuntime(settings, settings.home, "read"))
