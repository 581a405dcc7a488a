"""Runs timed questions over their videos, and scores the answers."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wearbuddy.answering.pipeline import Reasoner
from wearbuddy.language.sentence import Sentence
from wearbuddy.records.answers import Answer, Feedback
from wearbuddy.runtime.local_runtime import LocalRuntime
from wearbuddy.runtime.player import Player
from wearbuddy.settings import Settings
from wearbuddy.sources.frame import Frame
from wearbuddy.sources.recording import Recording, open_recording, require_within
from wearbuddy.store.frames import recording_of
from wearbuddy.store.spans import Span
from wearbuddy.understanding.parser import Parser
from wearbuddy_models.prompt import LanguageModel
from wearbuddy_models.served.server import OpenAiServer
from wearbuddy_tools.console import progress_bar
from wearbuddy_tools.evaluation.baselines import Baseline
from wearbuddy_tools.evaluation.cases import Case
from wearbuddy_tools.evaluation.dossiers import Compiling
from wearbuddy_tools.evaluation.runs import Results
from wearbuddy_tools.evaluation.scoring import Score, score

log = logging.getLogger(__name__)

_CHANGE_NO_ANSWER = ("config", "home", "cache", "eval_cache_gb", "threads")
_SETS = ("without", "host_withheld")  # whose order differs from run to run


@dataclass(frozen=True)
class Trial:
    """With a `filler`, recall and absent questions wait until `delay` seconds of it have followed the video.

    `together`, each video's questions are asked of a memory that holds all the other videos too.
    """

    baseline: Literal["current", "spread"] | None = None
    feedback: Literal["none", "verdict", "answer"] = "none"
    filler: Path | None = None
    delay: float = 0.0
    checks_dossiers: bool = False
    together: bool = False


class Judging(NamedTuple):
    """The server that marks the answers, if any, and its model."""

    url: str | None
    model: str | None


class _Extended:
    """A recording up to `cut`, and then another in a loop."""

    started = None

    def __init__(self, first: Recording, cut: float, filler: Recording) -> None:
        self.path = first.path
        self.seconds = math.inf
        self._first = first
        self._cut = cut
        self._filler = filler

    def frames(self, fps: float, moments: Iterable[float] = ()) -> Iterator[Frame]:
        for frame in self._first.frames(fps, moments):
            if frame.t > self._cut:
                break
            yield frame
        for number, frame in enumerate(chain.from_iterable(self._filler.frames(fps) for _ in count()), 1):
            yield Frame(self._cut + number / fps, frame.size, frame.load)

    def surely_reaches(self, t: float) -> bool:
        return True


def run_videos(
    settings: Settings, cases: Sequence[Case], trial: Trial, judging: Judging, kept: Results
) -> list[dict[str, Any]]:
    """One record for each case, in their order. A video whose records are `kept` is not played again."""
    clips = list(dict.fromkeys(case.video for case in cases))
    for path in [*clips, *([trial.filler] if trial.filler else [])]:
        require_within(open_recording(path), 0, settings.fps)
    conditions = (
        settings.model_dump(exclude={*_CHANGE_NO_ANSWER, *_SETS}),
        [sorted(getattr(settings, name)) for name in _SETS],
    )
    records: dict[int, dict[str, Any]] = {}
    with ExitStack() as stack:
        judge = None
        if judging.url:
            server = OpenAiServer(judging.url, model=judging.model, key=os.environ.get("WEARBUDDY_JUDGE_KEY"))
            judge = stack.enter_context(closing(server))
            log.info("The judge is %s.", judge.model)
        if trial.together:
            run = partial(_run_together, settings, cases, trial, judge)
            return kept.get((conditions, cases, trial, judging), run)
        for number, clip in enumerate(clips, 1):
            log.info("Video %d of %d: %s", number, len(clips), clip.name)
            places = [place for place, case in enumerate(cases) if case.video == clip]
            own = [cases[place] for place in places]
            found = kept.get((conditions, own, trial, judging), partial(run_video, settings, own, trial, judge))
            records |= zip(places, found, strict=True)
    return [records[place] for place in range(len(cases))]


def run_video(
    settings: Settings, cases: Sequence[Case], trial: Trial, judge: LanguageModel | None
) -> list[dict[str, Any]]:
    """One record for each case, in their order. They are all about the same video."""
    with closing(LocalRuntime(settings)) as runtime:
        return _ask_along(runtime, cases, trial, judge)


def _run_together(
    settings: Settings, cases: Sequence[Case], trial: Trial, judge: LanguageModel | None
) -> list[dict[str, Any]]:
    """All the videos are watched. Then each in turn is forgotten, and played again with its questions.

    A thing that is absent from one video may be in another, so those questions are left out.
    """
    records = []
    with closing(LocalRuntime(settings)) as runtime:
        watched = {}
        for clip in dict.fromkeys(case.video for case in cases):
            log.info("Watching %s", clip.name)
            Player(runtime).watch(open_recording(clip))
            now = runtime.recorder.view().frame
            watched[clip] = Span(now.wall - now.t, now.wall)
        for clip, span in watched.items():
            runtime.store.forget(span)
            runtime.components.reset()
            own = [case for case in cases if case.video == clip and case.label.category != "absent"]
            records += _ask_along(runtime, own, trial, judge) if own else []
    return records


def _ask_along(
    runtime: LocalRuntime, cases: Sequence[Case], trial: Trial, judge: LanguageModel | None
) -> list[dict[str, Any]]:
    recording = open_recording(cases[0].video)
    questions = [case.question for case in cases]
    end = max(question.at for question in questions)
    if trial.filler:
        recording = _Extended(recording, end, open_recording(trial.filler))
        end += trial.delay
        waiting = sorted(
            (case.question.at, place) for place, case in enumerate(cases) if case.label.category in ("recall", "absent")
        )
        for turn, (_, place) in enumerate(waiting):
            questions[place] = questions[place].model_copy(update={"at": end - (len(waiting) - turn) / 1000})
    records: dict[int, dict[str, Any]] = {}
    with progress_bar(recording.path.name, end) as progress:
        if trial.baseline:
            runtime.components.reasoner = Baseline(runtime, whole_past=trial.baseline == "spread")
        compiling = None
        if trial.checks_dossiers and isinstance(runtime.components.reasoner, Reasoner):
            compiling = runtime.components.reasoner = Compiling(runtime.components.reasoner)
        for place, answer in Player(runtime, progress=progress).play(recording, questions, end):
            case = cases[place]
            marks = score(case, _placed_in(runtime.recorder.recording, answer), judge)
            if trial.feedback != "none" and marks.right is not None:
                correction = case.label.answers[0] if trial.feedback == "answer" and case.label.answers else None
                runtime.feedback(answer.id, Feedback(right=marks.right, answer=correction))
            records[place] = answer.model_dump(mode="json") | {"video": case.video.stem} | _labels(case, marks)
            if compiling and case.label.evidence:
                records[place]["evidence_in_dossier"] = case.label.has_evidence_among(compiling.times[answer.id])
    return [records[place] for place in range(len(cases))]


def _placed_in(recording: int | None, answer: Answer) -> Answer:
    """Evidence from another video is at no time of this one."""
    evidence = [
        each if recording_of(each.frame) in (recording, 0) else each.model_copy(update={"t": -1.0})
        for each in answer.evidence
    ]
    return answer.model_copy(update={"evidence": evidence})


def _labels(case: Case, marks: Score) -> dict[str, Any]:
    if marks.right is None:
        return {}
    sentence = Sentence(case.question.question)
    deictic = sentence.matches(r"\b(this|that|these|those|here)\b") or Parser().parse(case.question.question).follows
    kinds = {"category": case.label.category, "chained": case.label.base is not None, "deictic": deictic}
    return kinds | marks.model_dump(exclude_none=True)
