"""Commands that measure speed and memory."""

import json
import logging
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from wearbuddy_tools.commands.options import Json
from wearbuddy_tools.commands.reaching import settings_with
from wearbuddy_tools.console import say

log = logging.getLogger(__name__)

_USUAL = ("latency", "ingest", "dbscan", "help")
_OTHERS = ("realtime", "soak", "kills", "scale", "bridge", "eps")


def bench(
    clips: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A video, or a folder of them. Default: the demo's walk.")
    ] = None,
    questions: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Their questions: a file, or a folder of files named as the videos."),
    ] = None,
    suite: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help=f"Default: {', '.join(_USUAL)}. Also: {', '.join(_OTHERS)}."),
    ] = None,
    minutes: Annotated[float, typer.Option(min=0.1, help="The soak's length.")] = 30,
    kills: Annotated[int, typer.Option(min=1, help="How often to kill.")] = 50,
    hours: Annotated[list[float] | None, typer.Option(min=0.01, help="A memory's size. Default: 8, then 80.")] = None,
    as_json: Json = False,
) -> None:
    """Measure speed and memory, as ratios to a peer in the same run."""
    from wearbuddy import Question
    from wearbuddy.errors import InputError
    from wearbuddy_tools.benchmarks.result import MissingPeer
    from wearbuddy_tools.benchmarks.suites import Bench
    from wearbuddy_tools.demo import demo_scene
    from wearbuddy_tools.evaluation.datasets import read_cases, videos_in

    if unknown := set(suite or ()) - {*_USUAL, *_OTHERS}:
        raise InputError(f"There is no suite {unknown.pop()!r}. Choose from {', '.join(_USUAL + _OTHERS)}.")
    settings, asked = settings_with(), dict[Path, list[Question]]()
    with ExitStack() as stack:
        for case in read_cases(questions, clips) if questions else ():
            asked.setdefault(case.video, []).append(case.question)
        if not asked:
            asked = dict(
                stack.enter_context(demo_scene(video, settings.fps))
                for video in (videos_in(clips) if clips else [None])
            )
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wearbuddy-bench-")))
        benchmarks = Bench(settings, asked, folder, minutes, kills, sorted(hours or (8, 80)))
        for name in suite or _USUAL:
            try:
                for record in benchmarks.run(name):
                    say(
                        json.dumps(record) if as_json else "  ".join(f"{key}: {value}" for key, value in record.items())
                    )
            except MissingPeer as error:
                if suite:
                    raise
                log.warning("Skipped: %s", error)


def profile(
    video: Annotated[Path | None, typer.Argument(help="Default: attach to the running service.")] = None,
    questions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: five that reach every module.")
    ] = None,
    realtime: Annotated[bool, typer.Option("--realtime", help="Play at the recording's own speed.")] = False,
    seconds: Annotated[
        float, typer.Option(min=0, help="How long to watch the service. 0: all that it has on record.")
    ] = 10,
    tegrastats: Annotated[Path | None, typer.Option(metavar="LOG", help="Take the power from a saved log.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write profile.html, profile.json and trace.json.")
    ] = None,
    compare: Annotated[
        tuple[Path, Path] | None, typer.Option(metavar="A B", help="Show what changed between two.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what each module costs in time, memory and power."""
    from wearbuddy.errors import InputError
    from wearbuddy.files.questions import read_questions
    from wearbuddy.files.text import read_text
    from wearbuddy.telemetry.power import parse_tegrastats, summarise_power
    from wearbuddy.web.client import Client
    from wearbuddy_tools.profiling import output, report

    if compare:
        rows = report.compare(*map(report.read_report, compare))
        return say("\n".join(map(json.dumps, rows))) if as_json else output.print_table(rows)
    settings, logged = settings_with(), parse_tegrastats(read_text(tegrastats).splitlines()) if tegrastats else []
    if tegrastats and not logged:
        raise InputError(f"{tegrastats} has no tegrastats lines. Make it with `tegrastats --logfile FILE`.")
    if logged and not video and not Client.find(settings.home):
        found, spans = report.Report(modules={}, power=summarise_power(logged)), []
    else:
        from wearbuddy_tools.profiling import collect

        asked = read_questions(questions) if questions else []
        trace, readings = collect.play(settings, video, asked, realtime) if video else collect.attach(settings, seconds)
        found, spans = report.make_report(settings, trace, logged or readings), trace.spans
    say(found.model_dump_json()) if as_json else output.print_report(found)
    if out:
        output.write_files(out, found, spans)
        log.info("Wrote profile.html, profile.json and trace.json (for Perfetto) to %s.", out)
    return None
