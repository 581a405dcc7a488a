"""`wearbuddy talk`."""

import logging
import sys
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import Flags
from wearbuddy_tools.commands.reaching import service
from wearbuddy_tools.console import say

log = logging.getLogger(__name__)


def talk(
    flags: Flags,
    recorder: Annotated[
        str, typer.Option(metavar="COMMAND", help="Writes the microphone to stdout.")
    ] = "arecord -q -f S16_LE -r 16000",
    speaker: Annotated[str, typer.Option(metavar="COMMAND", help="Speaks its stdin.")] = "espeak-ng --stdin",
) -> None:
    """Ask the running service through this machine's microphone, and hear the answers."""
    from wearbuddy.api.push_to_talk import PushToTalk, command_of
    from wearbuddy_models.speech import require_voice

    def pressed() -> bool:
        """A line on stdin is a press, so a button that types Enter will do."""
        return bool(sys.stdin.readline())

    require_voice()
    with service(flags) as client:
        talking = PushToTalk(client, command_of(recorder, "recorder"), command_of(speaker, "speaker"), pressed, say)
        log.info("Press Enter to speak, and Enter again to ask.")
        talking.run()
