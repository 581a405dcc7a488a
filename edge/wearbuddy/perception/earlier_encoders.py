"""The encoders that indexed a memory before this one did. Their frames are searched with their own text halves."""

import logging
from contextlib import suppress

from wearbuddy.settings import Settings
from wearbuddy.store.tables import Tables
from wearbuddy_models.arrays import Floats
from wearbuddy_models.bundle import MANIFEST, Bundle
from wearbuddy_models.encoders import PhraseEncoder
from wearbuddy_models.errors import ModelError
from wearbuddy_models.manifest import IndexManifest
from wearbuddy_models.runner_choice import RunnerChoice

log = logging.getLogger(__name__)


def cached_bundles(settings: Settings) -> dict[str, Bundle]:
    """The bundles that were exported on this machine, by their index encoders' identities."""
    found = {}
    for manifest in sorted((settings.cache / "bundles").glob(f"[!.]*/{MANIFEST}")):
        with suppress(ModelError):
            bundle = Bundle.open(manifest.parent)
            found[bundle.manifest.index.identity] = bundle
    return found


class EarlierEncoders:
    """Each is loaded when it is first needed, and let go once its last frame has been re-indexed."""

    def __init__(self, settings: Settings, index: IndexManifest, store: Tables) -> None:
        self._index = index
        self._store = store
        self._runners = RunnerChoice("cpu", settings.threads)  # not worth an engine
        self._bundles = cached_bundles(settings)
        self._loaded: dict[str, PhraseEncoder] = {}

    def reset(self) -> None:
        self._keep_only(self._store.segments.encoders())

    def close(self) -> None:
        self._keep_only(set())

    def embed_phrase(self, phrase: str) -> dict[str, Floats]:
        """A vector for each encoder that can be had, scaled so that its scores mean what the present one's do."""
        needed = (self._store.segments.encoders() - {self._index.identity}) & self._bundles.keys()
        self._keep_only(needed)
        vectors = {}
        for identity in needed:
            bundle = self._bundles[identity]
            encoder = self._loaded.setdefault(identity, PhraseEncoder(bundle, self._runners))
            scale = self._index.calibration.seen / bundle.manifest.index.calibration.seen
            try:
                vectors[identity] = scale * encoder.embed_phrase(phrase)
            except ModelError as error:
                log.warning("Earlier frames cannot be searched until they are re-indexed. %s", error)
                del self._bundles[identity]
        return vectors

    def _keep_only(self, identities: set[str]) -> None:
        for identity in self._loaded.keys() - identities:
            self._loaded.pop(identity).close()
