"""Searching the wearer's memory while no service runs."""

from contextlib import closing

from wearbuddy.memory.browsing import span_of
from wearbuddy.memory.reader import StoreReader
from wearbuddy.memory.rings import Rings
from wearbuddy.memory.tiers import Tiers
from wearbuddy.reasoning.retrieval import search_frames
from wearbuddy.records import Found
from wearbuddy.runtime.loading import ready_bundle
from wearbuddy.runtime.perceiver import Perceiver
from wearbuddy.settings import Settings
from wearbuddy.telemetry.timing import Timer


def search_stored(settings: Settings, text: str, start: str | None, end: str | None, limit: int) -> list[Found]:
    with closing(StoreReader(settings.home)) as store:
        span, bundle = span_of(store, start, end), ready_bundle(settings)
        store.require_encoder(bundle.manifest.index.identity)
        with closing(Rings.create(settings, bundle.manifest)) as rings:
            encoder, tiers = (
                Perceiver(settings, bundle, rings, store, Timer()),
                Tiers(settings, bundle.manifest.index, rings, store),
            )
            with closing(encoder):
                return search_frames(encoder.embed_phrase, tiers, text, store.newest_frame(), span, limit)
