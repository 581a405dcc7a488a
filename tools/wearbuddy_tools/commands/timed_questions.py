"""`wearbuddy eval qa` and `eval ablations`, and the commands that work on their saved runs and need no model."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from wearbuddy_tools.commands.evaluate import MARKS, print_summary
from wearbuddy_tools.commands.help_page import group_of
from wearbuddy_tools.commands.options import SERVER_CONTEXT, DossierFolder, Flags, Json, ServerContext, server_settings
from wearbuddy_tools.console import say

_Questions = Annotated[
    Path, typer.Argument(help="Timed questions, a folder of such files, or a benchmark's annotations.")
]
_Videos = Annotated[
    Path | None, typer.Option("--videos", "--video", metavar="PATH", help="The video, or the folder of videos.")
]
_Judge = Annotated[
    str | None,
    typer.Option(metavar="URL", help="An OpenAI-compatible server that marks answers. Key: WEARBUDDY_JUDGE_KEY."),
]
_JudgeModel = Annotated[str | None, typer.Option(metavar="NAME", help="Default: the server's first.")]
_Results = Annotated[Path | None, typer.Option(metavar="FILE", help="Keep finished videos here, and resume from it.")]

_PATIENCE_SECONDS = 90.0  # nobody is waiting for these answers


def qa(
    flags: Flags,
    file: _Questions,
    videos: _Videos = None,
    baseline: Annotated[
        Literal["current", "spread"] | None,
        typer.Option(help="The same model on the current frame, or on spread frames and all history."),
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PART",
            help="Switch off low-active, semi-active, active, history, cues or rephrasing.",
            rich_help_panel=group_of("without"),
        ),
    ] = None,
    feedback: Annotated[
        Literal["none", "verdict", "answer"], typer.Option(help="What each answer is told afterwards.")
    ] = "none",
    filler: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Unrelated footage to play before the recall questions.")
    ] = None,
    delay: Annotated[str, typer.Option(metavar="TIME", help="How much of the filler to play.")] = "1:00",
    together: Annotated[
        bool, typer.Option("--together", help="Ask of each video with all the others in the memory before it.")
    ] = False,
    judge: _Judge = None,
    judge_model: _JudgeModel = None,
    results: _Results = None,
    check_dossiers: Annotated[
        bool, typer.Option("--check-dossiers", help="Also count the questions whose dossier holds their evidence.")
    ] = False,
    dossier: DossierFolder = None,
    as_json: Json = False,
) -> None:
    """Answer timed questions about videos."""
    from wearbuddy.clock import parse_time
    from wearbuddy_tools.evaluation.datasets import read_cases
    from wearbuddy_tools.evaluation.qa import Judging, Trial, run_videos
    from wearbuddy_tools.evaluation.runs import Results
    from wearbuddy_tools.evaluation.totals import summarise_qa

    settings = flags.for_evaluation(without=without or None, dossier=dossier)
    cases = read_cases(file, videos)
    trial = Trial(baseline, feedback, filler, parse_time(delay), check_dossiers, together)
    records = run_videos(settings, cases, trial, Judging(judge, judge_model), Results(results))
    for record in records:
        line = (
            f"{MARKS[record.get('right')]:5} {record['video']} {record['id']}: {record['rephrased']} {record['answer']}"
        )
        say(json.dumps(record) if as_json else line)
    print_summary(summarise_qa(records), as_json)


def ablations(
    flags: Flags,
    file: _Questions,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The same as --server-model.")] = None,
    server_context: ServerContext = SERVER_CONTEXT,
    videos: _Videos = None,
    judge: _Judge = None,
    judge_model: _JudgeModel = None,
    results: _Results = None,
    as_json: Json = False,
) -> None:
    """Answer timed questions through --server, and again without each part that the paper ablates."""
    from wearbuddy.errors import InputError
    from wearbuddy_tools.evaluation.ablations import FULL, VARIANTS, summarise_variant
    from wearbuddy_tools.evaluation.datasets import read_cases
    from wearbuddy_tools.evaluation.qa import Judging, Trial, run_videos
    from wearbuddy_tools.evaluation.runs import Results

    given = flags.settings()
    if not given.server:
        raise InputError("The ablations need a served model. Give --server URL.")
    cases = read_cases(file, videos)
    if not any(case.label.answers or case.label.accept for case in cases):
        raise InputError(f"The questions in {file} have no `answers`, so the variants cannot be compared.")
    kept = Results(results)
    runs: dict[str, list[dict[str, Any]]] = {}
    for name, without in VARIANTS.items():
        settings = flags.for_evaluation(
            placement="host",
            host_summaries=True,
            host_patience_seconds=max(_PATIENCE_SECONDS, given.host_patience_seconds),
            without=without,
            **server_settings(model, server_context),
        )
        runs[name] = run_videos(settings, cases, Trial(), Judging(judge, judge_model), kept)
    print_summary({name: summarise_variant(records, runs[FULL]) for name, records in runs.items()}, as_json)


def compare(
    flags: Flags,
    before: Annotated[Path, typer.Argument(help="What `eval qa --json` or `eval photos --json` printed.")],
    after: Annotated[Path, typer.Argument(help="The same, for another run.")],
    update: Annotated[bool, typer.Option("--update", help="Then replace BEFORE by the marks of AFTER.")] = False,
    as_json: Json = False,
) -> None:
    """Compare two runs, question by question."""
    from wearbuddy_tools.evaluation.runs import compare_runs, read_run, save_marks

    later = read_run(after)
    print_summary(compare_runs(read_run(before), later), as_json)
    if update:
        save_marks(later, before)


def confidence(
    flags: Flags,
    runs: Annotated[list[Path], typer.Argument(help="What `eval qa --json` or `eval photos --json` printed.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the weights here.")] = None,
    as_json: Json = False,
) -> None:
    """Fit the weights that turn an answer's signs into its confidence. Use other questions than you test on."""
    from wearbuddy_tools.evaluation.confidence import cross_check, fit, save
    from wearbuddy_tools.evaluation.runs import read_run

    answers = [answer for path in runs for answer in read_run(path)]
    summary = cross_check(answers)
    if out:
        save(fit(answers), out)
    print_summary(summary, as_json)
