"""A report for the terminal, for a browser and for Perfetto."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader
from rich.console import Console
from rich.table import Table

from wearbuddy.errors import InputError
from wearbuddy.telemetry.timing import TimedSpan
from wearbuddy_tools.console import plain, say
from wearbuddy_tools.profiling.report import Report


def print_table(rows: Iterable[dict[str, object]]) -> None:
    table = Table(box=None)
    for row in rows:
        for name in row if not table.columns else ():
            table.add_column(name.replace("_", " "), justify="left" if isinstance(row[name], str) else "right")
        table.add_row(*("-" if value is None else plain(str(value)) for value in row.values()))
    Console(markup=False, width=120).print(table)


def facts(report: Report) -> dict[str, dict[str, object]]:
    """All but the modules, under headings."""
    run = report.model_dump(include={"hardware", "seconds", "frames", "dropped", "answers"}) | {
        "timing overhead": f"{report.overhead:.3%}"
    }
    power = report.power.model_dump(exclude={"watts", "rail_watts", "max_celsius"}, exclude_none=True)
    sections: dict[str, Mapping[str, object]] = {
        "Run": run if report.modules else {},
        "Memory by module, MB": report.memory_mb_by_module,
        "Memory by process, MB": report.memory_mb_by_process,
        "Caches": report.caches,
        "Power": power if report.power.samples else {},
        "Rails, mean W": report.power.rail_watts,
        "Hottest, C": report.power.max_celsius,
    }
    return {
        title: {name.replace("_", " "): value for name, value in each.items()}
        for title, each in sections.items()
        if each
    }


def headlines(report: Report) -> list[str]:
    lines = [f"Bottleneck: {report.bottleneck}."] if report.bottleneck else []
    if report.could_sleep is not None:
        lines.append(f"The board could sleep for {report.could_sleep:.0%} of the time.")
    return lines


def print_report(report: Report) -> None:
    print_table({"module": name, **cost.model_dump()} for name, cost in report.modules.items())
    for title, figures in facts(report).items():
        say(f"{title}: {'; '.join(f'{name} {value}' for name, value in figures.items())}")
    for line in headlines(report):
        say(line)


def write_files(folder: Path, report: Report, spans: Sequence[TimedSpan]) -> None:
    origin = min((span.start for span in spans), default=0.0)
    events = [
        {
            "name": span.module,
            "ph": "X",
            "pid": 1,
            "tid": span.thread,
            "ts": round(1e6 * (span.start - origin)),
            "dur": int(1e6 * span.elapsed),
        }
        for span in sorted(spans, key=lambda span: span.start)
    ]
    page = Environment(loader=PackageLoader(__package__, "."), autoescape=True).get_template("report.html")
    files = {
        "profile.json": report.model_dump_json(indent=2),
        "trace.json": json.dumps({"traceEvents": events}),
        "profile.html": page.render(
            report=report, headlines=headlines(report), facts=facts(report), spans=spans, origin=origin
        ),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
