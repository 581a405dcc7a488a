"""Which of a bundle's language models answers on this machine, and how it sees."""

import hashlib
import logging
from importlib import metadata
from typing import Literal

from wearbuddy.runtime.budget import require_memory
from wearbuddy.settings import Settings
from wearbuddy_models.apart import call_apart, tell
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import GraphName, LanguageManifest

log = logging.getLogger(__name__)

_PASSED = "passed"


class ModelChoice:
    """With `retry`, engines that were rejected are built again, and trials are run again."""

    def __init__(self, settings: Settings, bundle: Bundle, *, retry: bool = False) -> None:
        self._settings = settings
        self._bundle = bundle
        self._retry = retry

    def choose(self, *, must_fit: bool = True) -> Bundle:
        """The bundle with the preferred model if that proves itself, or else with its own. Its engines are built.

        Unless `must_fit`, its own model is not refused for want of memory.
        """
        settings = self._settings
        own = self._with(self._bundle.manifest.language)
        chosen = None
        if settings.preferred_model and settings.uses_bundled_model:
            try:
                chosen = self._preferred()
            except ModelError as error:
                log.warning("%s answers, not the preferred model. %s", own.manifest.language.source.name, error)
        if chosen is None:
            if must_fit:
                require_memory(settings, own)
            chosen = self._with_trusted_sight(own)
        self._build_engines(chosen, *(graph for graph in self._settings.graphs_in(chosen.manifest) if graph != "tower"))
        return chosen

    def candidate(self) -> Bundle:
        """The bundle with the preferred model, still untried. It is an error if that is absent, or does not fit."""
        preferred = self._bundle.manifest.preferred
        if preferred is None:
            remedy = f"export --for {self._settings.preset} --out FOLDER" if self._settings.bundle else "export"
            raise ModelError(f"{self._settings.preferred_model} is not in the bundle. `wearbuddy {remedy}` adds it.")
        bundle = self._with(preferred)
        require_memory(self._settings, bundle)
        return bundle

    def _preferred(self) -> Bundle:
        bundle = self._with_trusted_sight(self.candidate())
        if fault := self._trial("answers", bundle):
            raise ModelError(f"{bundle.manifest.language.source.name} failed its check: {fault}.")
        return bundle

    def _with(self, language: LanguageManifest) -> Bundle:
        return self._bundle.answering_with(language.nearest_to(self._settings.picture_tokens))

    def _with_trusted_sight(self, bundle: Bundle) -> Bundle:
        """The bundle with its model's own tower if that can be trusted, and otherwise without."""
        language = bundle.manifest.language
        if not self._settings.uses_bundled_model:
            return bundle
        self._build_engines(bundle, "tower")
        if language.needs_trial and (fault := self._trial("tower", bundle)):
            log.warning("%s sees through libmtmd, not its own tower: %s.", language.source.name, fault)
            return bundle.answering_with(language.without_tower())
        return bundle

    def _build_engines(self, bundle: Bundle, *graphs: GraphName) -> None:
        """A failure is only a warning, unless the settings ask for TensorRT by name."""
        runners = self._settings.encoders
        if not runners.wants_engines:
            return
        arguments = bundle, graphs, runners.engines, runners.engine_precisions, self._settings.workspace_mb, tell
        try:
            call_apart("wearbuddy_export.engines:ensure_engines", *arguments, retry=self._retry)
        except ModelError as error:
            if runners.backend == "tensorrt":
                raise
            log.warning("TensorRT is not used for the %s encoder. %s", " or ".join(graphs), error)

    def _trial(self, name: Literal["tower", "answers"], bundle: Bundle) -> str:
        """What a trial found wrong, if anything. A verdict is kept; a trial that could not finish is run again."""
        settings = self._settings
        verdict = settings.cache / "trials" / f"{name}-{self._circumstances(bundle)}"
        kept = verdict.read_text(encoding="utf-8") if verdict.exists() else ""
        if kept and not self._retry:
            return "" if kept == _PASSED else kept
        log.info("Checking the %s of %s, once.", name, bundle.manifest.language.source.name)
        arguments = bundle, settings.encoders, settings.llama, settings.quantisation
        try:
            fault: str = call_apart(f"wearbuddy_export.trials:try_{name}", *arguments)
        except ModelError as error:
            return str(error).removesuffix(".")
        verdict.parent.mkdir(parents=True, exist_ok=True)
        verdict.write_text(fault or _PASSED, encoding="utf-8")
        return fault

    def _circumstances(self, bundle: Bundle) -> str:
        """A digest of all that a verdict depends on."""
        settings = self._settings
        engines = sorted(map(str, settings.encoders.engines.glob("*/tower-*.engine")))
        facts = (
            bundle.manifest.model_dump_json(),
            (settings.backend, settings.precision, settings.quantisation, settings.gpu_layers, settings.batch_tokens),
            metadata.version("llama-cpp-python"),
            engines,
        )
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
