"""`wearbuddy doctor`."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wearbuddy_tools.commands.options import Flags, Json
from wearbuddy_tools.console import say

if TYPE_CHECKING:
    from wearbuddy_tools.diagnosis.check import Check

log = logging.getLogger(__name__)


def doctor(
    flags: Flags,
    self_test: Annotated[bool, typer.Option("--self-test", help="Also build, check and time every back end.")] = False,
    report: Annotated[Path, typer.Option(metavar="FILE", help="Where the self-test's report goes.")] = Path(
        "wearbuddy-report.json"
    ),
    as_json: Json = False,
) -> None:
    """Check this machine, and say how to mend what is wrong. Exit with 1 if anything fails."""
    from wearbuddy_tools.diagnosis.bug_report import write_report
    from wearbuddy_tools.diagnosis.doctor import Doctor

    settings = flags.settings()
    checks = []
    logs: dict[str, str] = {}
    examiner = Doctor(settings)

    def examine() -> "Iterator[Check]":
        yield from examiner.checks()
        if self_test:
            from wearbuddy_tools.diagnosis import self_test as trials

            log.info("Trying each back end. Engines that are not built yet take minutes.")
            yield from trials.self_test(settings, examiner.probes, logs)

    for check in examine():
        checks.append(check)
        remedy = f"\n{'':20}{check.remedy}" if check.remedy else ""
        say(json.dumps(check._asdict()) if as_json else f"{check.status:5}{check.name:15}{check.found}{remedy}")
    if self_test:
        write_report(report, settings, checks, logs)
        log.info("The report is in %s.", report)
    if any(check.status == "fail" for check in checks):
        raise typer.Exit(1)
