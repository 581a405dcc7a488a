"""The totals with which an evaluation ends."""

import json
from typing import Any

from wearbuddy_tools.console import say

MARKS = {True: "right", False: "wrong", None: ""}


def print_summary(summary: dict[str, Any] | None, as_json: bool) -> None:
    from wearbuddy_tools.evaluation.totals import lines

    if summary:
        say(json.dumps({"summary": summary}) if as_json else "\n".join(["", *lines(summary)]))
