"""`wearbuddy feedback`. It works with the service running or not."""

import json
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import Flags, Json
from wearbuddy_tools.commands.reaching import companion
from wearbuddy_tools.console import say


def feedback(
    flags: Flags,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[ID] [right|wrong]", help="Default: the latest answer.")
    ] = None,
    right: Annotated[bool | None, typer.Option("--right/--wrong", help="Whether the answer was right.")] = None,
    answer: Annotated[
        str | None, typer.Option("--answer", "--correct", metavar="TEXT", help="The correct answer.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Mark an answer as right or wrong, or correct it. Follow-ups use the correction."""
    from wearbuddy.errors import InputError
    from wearbuddy.records.answers import Feedback

    words = list(words or [])
    if words and words[-1] in ("right", "wrong"):
        right = words.pop() == "right"
    says_nothing = right is None and answer is None
    if says_nothing or len(words) > 1:
        raise InputError('Write `wearbuddy feedback [ID]` with --right, --wrong or --answer "the correct answer".')
    verdict = Feedback(right=bool(right), answer=answer)
    with companion(flags, "write") as memory:
        marked = memory.feedback(words[0] if words else None, verdict)
    say(json.dumps(marked.model_dump(mode="json")) if as_json else f"Noted for answer {marked.id}: {marked.question}")
