"""From a question's arrival to its first token: the live service against stock llama.cpp, clip by clip in turn."""

import statistics
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from wearbuddy.records.answers import Answer, Question
from wearbuddy.settings import Settings
from wearbuddy.skills.scored_answerer import BRIEFLY
from wearbuddy.store.tables import Tables
from wearbuddy.telemetry.trace import Trace
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.llama.loading import LlamaLoader
from wearbuddy_models.llama.model import LlamaModel
from wearbuddy_models.llama.mtmd import Mtmd
from wearbuddy_models.llama.sight import StoredTokens
from wearbuddy_models.prompt import Picture, Prompt, chat
from wearbuddy_tools.benchmarks.result import Result
from wearbuddy_tools.benchmarks.running import running
from wearbuddy_tools.console import progress_bar

APART_SECONDS = 15.0
NOTICE_SECONDS = 3.0


@dataclass(frozen=True)
class _Sample:
    answer: Answer
    peer_ms: float
    floor_ms: float

    @property
    def kind(self) -> str:
        return "present" if self.answer.cues else "recall"


class _Peer:
    """libmtmd encodes a frame when it is asked about, into as many tokens as ours. Every prompt stays cached."""

    def __init__(self, settings: Settings, bundle: Bundle, store: Tables) -> None:
        language = bundle.manifest.language
        context = LlamaLoader.of(settings.llama).bundle_context(bundle, settings.quantisation)

        def image(picture: Picture) -> Image.Image:
            return language.preprocessing.resize(store.image(picture))

        self._mtmd = Mtmd(context, bundle.path(language.mmproj), image, settings.threads)
        sight = StoredTokens(context, language.tokens_per_picture, self._mtmd.tokens, language.grid)
        self._model = LlamaModel(context, language.chat, sight)

    def close(self) -> None:
        self._mtmd.close()
        self._model.close()

    def time(self, answer: Answer, notice: bool) -> _Sample:
        """It is handed the rewritten question and the frames that we chose, at no cost."""
        best = answer.evidence[0]
        prompt = chat(
            Picture(best.frame),
            *[Picture(best.frame, best.box)] * ("second look" in answer.timings),
            f"{answer.rephrased}\n{BRIEFLY}",
        )
        overrun = 0.0
        if notice and answer.cues:
            start = time.perf_counter()
            self._model.prepare(prompt, Cancellation())
            overrun = max(0.0, time.perf_counter() - start - NOTICE_SECONDS)
        return _Sample(answer, 1000 * overrun + self._first_token(prompt), self._first_token(prompt))

    def _first_token(self, prompt: Prompt) -> float:
        start = time.perf_counter()
        list(self._model.generate(prompt, 1, Cancellation()))
        return 1000 * (time.perf_counter() - start)


def spaced(questions: Sequence[Question]) -> list[Question]:
    """Far enough apart that none queues behind another, and late enough to be given notice."""
    chosen: list[Question] = []
    for question in sorted(questions, key=lambda question: question.at):
        if question.at >= (chosen[-1].at + APART_SECONDS if chosen else NOTICE_SECONDS + 1):
            chosen.append(question)
    return chosen


def bench_first_token(
    settings: Settings, bundle: Bundle, clips: Mapping[Path, Sequence[Question]], folder: Path
) -> Iterator[Result]:
    memory = 0.0
    for notice in (False, True):
        samples: list[_Sample] = []
        caches: dict[str, float] = {}
        for number, (clip, questions) in enumerate(clips.items()):
            home = folder / f"{number}-{notice}"
            answers, trace = _play(settings, clip, spaced(questions), home, notice)
            memory = max(memory, sum(trace.memory_mb.values()))
            caches |= {
                name: caches.get(name, 0) + value
                for name, value in trace.gauges.items()
                if "picture" in name or "ring " in name
            }
            with closing(Tables(home)) as store, closing(_Peer(settings, bundle, store)) as peer:
                samples += [peer.time(answer, notice) for answer in answers if answer.evidence]
        for kind in ("recall", "present"):
            if own := [sample for sample in samples if sample.kind == kind]:
                yield _result(f"first_token_{kind}{'_with_notice' * notice}", own, caches)
    yield Result("service_memory", memory, 2000, "MB of PSS", "2 GB")


def _play(
    settings: Settings, clip: Path, questions: Sequence[Question], home: Path, notice: bool
) -> tuple[list[Answer], Trace]:
    answers = []
    with (
        running(home, clip, "--placement", "device", settings=settings) as service,
        progress_bar(clip.name, len(questions)) as progress,
    ):
        client = service.client
        origin = time.monotonic() - client.status().t
        for question in questions:
            if notice:
                time.sleep(max(0.0, origin + question.at - NOTICE_SECONDS - time.monotonic()))
                client.prepare()
            time.sleep(max(0.0, origin + question.at - time.monotonic()))
            answers.append(client.ask(question.question))
            progress(len(answers))
        time.sleep(1)
        return answers, client.trace()


def _result(name: str, samples: Sequence[_Sample], caches: Mapping[str, float]) -> Result:
    ours, floor = (
        statistics.median(s.answer.first_token_ms for s in samples),
        statistics.median(s.floor_ms for s in samples),
    )
    modules = {module for sample in samples for module in sample.answer.timings}
    details = {
        "questions": len(samples),
        "each_ms": sorted(round(sample.answer.first_token_ms) for sample in samples),
        "floor_ms": round(floor),
        "times_floor": round(ours / floor, 2),
        "without_the_tower": sum("vision tower" not in sample.answer.timings for sample in samples),
        "mean_ms_by_module": {
            m: round(statistics.mean(s.answer.timings.get(m, 0) for s in samples)) for m in sorted(modules)
        },
        "caches": {name.removeprefix("cache/"): value for name, value in caches.items()},
    }
    return Result(name, ours, statistics.median(s.peer_ms for s in samples), "ms", "llama.cpp with libmtmd", details)
