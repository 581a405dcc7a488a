"""The host's engines. They run the device's own reasoning and bank code on the pictures that a request brings."""

import io
from collections.abc import Callable, Mapping
from typing import Any

from PIL import Image

from wearbuddy.bank.companion import bank_workers
from wearbuddy.bank.likeness import Likeness
from wearbuddy.bridge import protocol as wire
from wearbuddy.capture.frame import crop
from wearbuddy.errors import InputError
from wearbuddy.reasoning.answering import Answerer
from wearbuddy.reasoning.reasoner import make_decisions
from wearbuddy.reasoning.roles import Role, Roles
from wearbuddy.reasoning.summaries import describe
from wearbuddy.runtime.language import LanguageModels
from wearbuddy.runtime.loading import ready_bundle
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer
from wearbuddy_models.arrays import Array, Floats
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_models.encoders import IndexEncoder, VisionTower
from wearbuddy_models.manifest import Capabilities
from wearbuddy_models.openai_server import OpenAiServer
from wearbuddy_models.prompt import Picture

Jpegs = Mapping[Picture, bytes]


def _run(
    job: wire.Job, roles: Roles, likeness: Likeness | None, say: Callable[[str], None], cancel: Cancellation
) -> Any:
    if isinstance(job, wire.RephraseJob):
        return make_decisions(roles.answer, seen_above=1.0).resolve(job.question, job.base, cancel)
    if isinstance(job, wire.AnswerJob):
        return Answerer(roles.answer.model, roles.answer.able.form, Timer()).answer(job.brief, say, cancel)
    if isinstance(job, wire.DescribeJob):
        return describe(roles.summary.model, job.picture, cancel)
    builder, judge = bank_workers(roles.bank, likeness, Timer())
    if isinstance(job, wire.JudgeJob):
        return judge.judge(job.query, cancel)
    assert isinstance(job, wire.BuildJob)
    while (merge := builder.build(job.subject, job.clip, cancel)) is None:
        cancel.check()
    return merge


def _jpeg(jpegs: Jpegs, picture: Picture) -> bytes:
    if picture not in jpegs:
        raise InputError("The job names a picture that was not sent.")
    return jpegs[picture]


class ServerEngine:
    """An OpenAI-compatible server, which does its own batching."""

    def __init__(self, url: str, model: str | None, key: str | None, context_tokens: int, parallel: int) -> None:
        self._server = OpenAiServer(url, model=model, key=key, context_tokens=context_tokens)
        self.abilities = wire.Abilities(
            model=self._server.model.rpartition("/")[2], form="prompted", vision=True, encoder=None
        )
        self.parallel = parallel

    def run(self, job: wire.Job, jpegs: Jpegs, say: Callable[[str], None], cancel: Cancellation) -> Any:
        role = Role(self._server.seeing(lambda picture: _jpeg(jpegs, picture)), Capabilities(form="prompted"))
        return _run(job, Roles(role, role, role, role), None, say, cancel)


class OwnEngine:
    """The host's own llama.cpp model, one request at a time. It is also the encoder for that request's pictures."""

    parallel = 1

    def __init__(self, settings: Settings) -> None:
        self._bundle = bundle = ready_bundle(settings)
        self._index, self._tower = IndexEncoder(bundle, settings.encoders), VisionTower(bundle, settings.encoders)
        self._models = LanguageModels(settings, bundle, self._visual_tokens, self._image)
        self._jpegs: Jpegs = {}
        self._vectors: dict[Picture, Floats] = {}
        able = self._models.roles.answer.able
        name = (settings.answer_model or bundle.manifest.language.source.name).partition(",")[0].rpartition("/")[2]
        self.abilities = wire.Abilities(
            model=name,
            form=self._models.roles.bank.able.form,
            vision=able.vision,
            encoder=bundle.manifest.index.identity,
        )

    def run(self, job: wire.Job, jpegs: Jpegs, say: Callable[[str], None], cancel: Cancellation) -> Any:
        self._jpegs = jpegs
        try:
            return _run(job, self._models.roles, Likeness(self, self._bundle.manifest.index, self._image), say, cancel)
        finally:
            # Frame ids mean different things on each device, and nothing of one may stay for the next.
            self._jpegs, self._vectors = {}, {}
            self._models.wipe()

    def embed_phrase(self, phrase: str) -> Floats:
        return self._index.embed_phrase(phrase)

    def embed_picture(self, picture: Picture, cancel: Cancellation) -> Floats:
        cancel.check()
        if picture not in self._vectors:
            self._vectors[picture] = self._index.embed_pixels(self._index.resize(self._image(picture)))
        return self._vectors[picture]

    def _visual_tokens(self, picture: Picture, cancel: Cancellation) -> Array:
        return self._tower.encode(self._image(picture), cancel)

    def _image(self, picture: Picture) -> Image.Image:
        sent = picture if picture in self._jpegs else Picture(picture.frame)
        image = Image.open(io.BytesIO(_jpeg(self._jpegs, sent)), formats=["JPEG"]).convert("RGB")
        return image if sent == picture else crop(image, picture.box)
