"""Cases for the six personal tasks that have no labelled data, made from photos and videos that have other labels.

They are easier than life: a person's two pictures are one photo, and a routine's two runs are one doing.
"""

import itertools
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from PIL import Image, ImageEnhance, ImageOps

from wearbuddy.errors import InputError
from wearbuddy.sequences import spread
from wearbuddy.sources.frame import crop
from wearbuddy.sources.photo import read_photo
from wearbuddy_tools.evaluation.personal import PersonalCase
from wearbuddy_tools.evaluation.routines import stretches_of
from wearbuddy_tools.evaluation.scenes import paste
from wearbuddy_tools.evaluation.things import ThingsCase

_A_PORTRAIT = 0.1  # of a photo's area
_CASES = 8  # for each answer of a task, at most
_STEPS = 4


class CaseMaker:
    """It writes its pictures into `folder`. A clip is a folder of photos."""

    def __init__(self, folder: Path, videos: Sequence[Path]) -> None:
        self._folder = folder
        self._chance = random.Random(0)
        self._numbers = itertools.count(1)
        self._stretches = {video: list(stretches_of(video)) for video in videos}
        self._backdrops = [image for each in self._stretches.values() for lesson, _ in each for image in lesson]
        if not self._backdrops:
            raise InputError("The videos are too short. At least one needs 32 seconds.")

    def write(self, objects: Sequence[PersonalCase], beside: Path, photos: Sequence[ThingsCase], album: Path) -> Path:
        """`objects` are cases of identity, with their files `beside` them. `photos`, in `album`, have boxed people."""
        portraits = [
            crop(read_photo(album / photo.image, photo.image), largest)
            for photo in photos
            for largest in sorted(
                (each.box for each in photo.objects if each.name == "person"), key=lambda box: -box.area
            )[:1]
            if largest.area >= _A_PORTRAIT
        ]
        own = [case for case in objects if case.task == "object_id" and case.answer == "yes"]
        cases = itertools.chain(
            self._people(portraits),
            self._boxes(own, beside),
            self._steps(own, beside),
            self._mistakes(),
            self._wearers(),
        )
        path = self._folder / "personal.jsonl"
        path.write_text("".join(json.dumps({"id": number, **case}) + "\n" for number, case in enumerate(cases, 1)))
        return path

    def _people(self, portraits: list[Image.Image]) -> Iterator[dict[str, Any]]:
        """A person is taught by a crop, and asked about mirrored and in other light: alone, or beside another."""
        if len(portraits) < 2:
            return
        for first, second in list(zip(portraits, [*portraits[1:], *portraits[:1]], strict=True))[:_CASES]:
            taught = {"A": [self._save(first)], "B": [self._save(second)]}
            for shown, answer in ((first, "yes"), (second, "no")):
                query = self._save(self._changed(shown))
                yield _case("person_id", "A", taught["A"], query, "Is this A?", answer)
            scene = self._backdrop()
            left, right = self._chance.sample([("A", first), ("B", second)], 2)
            for half, (_, portrait) in enumerate((left, right)):
                paste(scene, self._changed(portrait), half, self._chance)
            question = "Who is on the left, A or B?"
            yield _case("person_relation", "A", taught, self._save(scene), question, left[0], choices=["A", "B"])

    def _boxes(self, own: Sequence[PersonalCase], beside: Path) -> Iterator[dict[str, Any]]:
        """Another photo of a taught thing is pasted into a frame. The true box is that of the photo."""
        for case in spread(own, _CASES):
            scene = self._backdrop()
            box = paste(scene, read_photo(beside / case.query, case.query), self._chance.randrange(2), self._chance)
            context = [self._save(read_photo(beside / file, file)) for file in case.named[case.name]]
            yield _case(
                "object_box", case.name, context, self._save(scene), f"Where is my {case.name} in this picture?", box
            )

    def _steps(self, own: Sequence[PersonalCase], beside: Path) -> Iterator[dict[str, Any]]:
        """A routine is four things of different names, looked at in turn."""
        named = {case.name: case for case in own}
        for _ in range(_CASES if len(named) >= _STEPS else 0):
            order = self._chance.sample(sorted(named), _STEPS)
            lesson = [read_photo(beside / file, file) for name in order for file in named[name].named[name] * 2]
            place = self._chance.randrange(_STEPS - 1)
            now = self._save(read_photo(beside / named[order[place]].query, order[place]))
            question = f"What do I usually look at just after the {order[place]}?"
            choices = sorted(set(order) - {order[place]})
            yield _case(
                "routine_qa", "round", [self._save_clip(lesson)], now, question, order[place + 1], choices=choices
            )

    def _mistakes(self) -> Iterator[dict[str, Any]]:
        """A mistake is a run that lacks its second or its third quarter."""
        for lesson, run in spread([each for own in self._stretches.values() for each in own], _CASES):
            quarter = len(run) // 4
            start = quarter * self._chance.choice((1, 2))
            context = [self._save_clip(lesson)]
            for frames, answer in ((run, "no"), (run[:start] + run[start + quarter :], "yes")):
                yield _case("routine_error", "round", context, self._save_clip(frames), "Did I make a mistake?", answer)

    def _wearers(self) -> Iterator[dict[str, Any]]:
        """Each video has its own wearer, who is taught by its first stretch and asked about in its last."""
        long = [own for own in self._stretches.values() if len(own) > 1]
        for own in long[:_CASES]:
            other = self._chance.choice(
                [each for each in self._stretches.values() if each and each is not own] or [own]
            )
            context = [self._save_clip(own[0][0])]
            for stretches in (own, other):
                answer = "yes" if stretches is own else "no"
                yield _case(
                    "wearer_id",
                    "me",
                    context,
                    self._save_clip(stretches[-1][0]),
                    "Is it me wearing the camera?",
                    answer,
                )

    def _backdrop(self) -> Image.Image:
        return self._chance.choice(self._backdrops).copy()

    def _changed(self, portrait: Image.Image) -> Image.Image:
        return ImageEnhance.Brightness(ImageOps.mirror(portrait)).enhance(self._chance.uniform(0.7, 1.3))

    def _save(self, image: Image.Image) -> str:
        name = f"{next(self._numbers)}.jpg"
        image.save(self._folder / name, quality=90)
        return name

    def _save_clip(self, images: Sequence[Image.Image]) -> str:
        name = f"clip-{next(self._numbers)}"
        (self._folder / name).mkdir()
        for number, image in enumerate(images):
            image.save(self._folder / name / f"{number:03}.jpg", quality=90)
        return name


def _case(
    task: str, name: str, context: object, query: str, question: str, answer: object, **more: object
) -> dict[str, Any]:
    return {
        "task": task,
        "name": name,
        "context": context,
        "query": query,
        "question": question,
        "answer": answer,
        **more,
    }
