"""Puts a reasoner together: its sources of evidence, its routes, and the work of idle time."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wearbuddy.actions.act import Actions
from wearbuddy.actions.erasing import Erasing
from wearbuddy.actions.notes import NoteActions
from wearbuddy.actions.recording import RecordingActions
from wearbuddy.actions.watches import WatchActions
from wearbuddy.answering.capable_model import CapableAnswerer
from wearbuddy.answering.pipeline import Reasoner
from wearbuddy.answering.routes import routes_for
from wearbuddy.answering.small_model import SmallModel
from wearbuddy.background.reading_ahead import InstructionReader, KeyframeReader, NoteEmbedder, WordLearner
from wearbuddy.background.reindexing import Reindexer
from wearbuddy.background.routines import RoutineChecker
from wearbuddy.background.sensing import EarlierSenseTasks, SenseTasks
from wearbuddy.background.studying import ClipLearner
from wearbuddy.background.summaries import Narrator, Redescriber, RollUps
from wearbuddy.background.surveying import Surveyor
from wearbuddy.background.tasks import Background, Producer
from wearbuddy.background.tracking import BankGrower, PlaceFinder, ThingTracker
from wearbuddy.background.watching import Watcher
from wearbuddy.bank.likeness import likeness_for
from wearbuddy.evidence.cues import BoxMeasurer, CueFinder
from wearbuddy.evidence.disclosure import Disclosure
from wearbuddy.evidence.gather import Sources
from wearbuddy.evidence.lookout import Lookout
from wearbuddy.evidence.notes import Corrections, ToldNotes
from wearbuddy.evidence.ranking import Ranking
from wearbuddy.evidence.taught_things import TaughtSearch
from wearbuddy.host.forms import Skills
from wearbuddy.host.remote_runner import placed
from wearbuddy.host.runner import JobRunner, LocalRunner
from wearbuddy.language.words import singular
from wearbuddy.perception.pages import Pages, pages_for
from wearbuddy.perception.perception import Encoders
from wearbuddy.perception.rings import Rings
from wearbuddy.perception.screening import Screen
from wearbuddy.perception.senses.keyframes import Spotter, TokenKeeper
from wearbuddy.perception.senses.plugins import plugin_senses
from wearbuddy.perception.senses.reader import Reader
from wearbuddy.perception.senses.sense import Sense
from wearbuddy.perception.senses.summariser import Summariser
from wearbuddy.search.finder import finder_for
from wearbuddy.search.places import Places
from wearbuddy.search.resting import RestingPlaces
from wearbuddy.search.retriever import Retriever
from wearbuddy.search.tiers import Tiers
from wearbuddy.settings import Settings
from wearbuddy.skills.roles import Models
from wearbuddy.store.tables import Tables
from wearbuddy.telemetry.timing import Timer
from wearbuddy.understanding.follow_ups import FollowUps
from wearbuddy.understanding.parser import knows_meanings, parser_for
from wearbuddy.understanding.understand import Understander
from wearbuddy_models.manifest import Manifest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Parts:
    """The classes that an experiment may replace."""

    tiers: type[Tiers] = Tiers
    follow_ups: type[FollowUps] = FollowUps
    cues: type[CueFinder] = CueFinder


def assemble(
    parts: Parts,
    settings: Settings,
    manifest: Manifest,
    models: Models,
    encoder: Encoders,
    rings: Rings,
    store: Tables,
    timer: Timer,
    on_host: Callable[[bool, str], None],
) -> Reasoner:
    """`on_host` hears whether a paired host is connected, and a sentence on it."""
    index = manifest.index
    singular("keys")  # loads its library now, and not during the first question
    parser = parser_for(manifest, encoder.embed_words)
    embed = encoder.embed_sentence if knows_meanings(manifest) else None
    told = ToldNotes(store, embed, manifest.sentence.identity if manifest.sentence else "")
    tiers = parts.tiers(settings, index, rings, store)
    finder = finder_for(settings, manifest, encoder, tiers, store)
    if settings.find and settings.finding_model and not finder:
        log.info("The bundle lacks the detector, so small things are more often missed. `wearbuddy export` adds it.")
    likeness = likeness_for(encoder, index, store.image, finder)
    skills = Skills(
        models.roles,
        likeness,
        timer,
        parser,
        describe_frames=settings.describe_frames,
        quick=settings.is_quick_here,
    )
    pages = pages_for(settings, manifest, encoder, store)
    screen = Screen(store, pages)
    towards_a_host = Disclosure.towards(settings, a_host=True)
    runner = placed(LocalRunner(skills, models.wipe), settings, store, screen, index.identity, timer, on_host)
    follow_ups = parts.follow_ups(store.history, parser)
    lookout = Lookout(store, tiers, encoder, likeness, finder, settings.watch_strictness)
    sources = Sources(
        store,
        tiers,
        Retriever(encoder, tiers, finder),
        Places(tiers, store, encoder),
        RestingPlaces(encoder, index, store, finder),
        parts.cues(encoder, tiers, finder, skills.pointer, index.calibration.seen, timer),
        told,
        Corrections(store, tiers),
        TaughtSearch(store, tiers, encoder, likeness, lookout),
        skills.decisions,
        timer,
    )
    small = SmallModel(runner, BoxMeasurer(finder) if finder else None)
    ranking = Ranking(sources, follow_ups, settings)
    capable = CapableAnswerer(sources, ranking, runner, screen, settings, follow_ups.rewrites)
    is_hands_free = settings.wake_phrase is not None
    actions = Actions(
        sources,
        encoder,
        NoteActions(store, told, timer),
        Erasing(sources, settings.hear, is_hands_free),
        WatchActions(store, hears=settings.hear, reads=pages is not None),
        RecordingActions(store, is_hands_free),
    )
    growing = BankGrower(store, likeness, skills.describer) if settings.grow_bank else None
    has_a_tower = settings.reads_ahead and settings.answer_model is None and manifest.language.tower
    keepers = [TokenKeeper(store, encoder, manifest.language.identity, settings.quota_gb)] if has_a_tower else []
    senses = sorted(_senses(settings, manifest, encoder, store, runner, pages), key=lambda sense: sense.cost)
    roll_ups = RollUps(store, runner, towards_a_host)
    reader = Reader(store, pages) if pages else None
    reads_keyframes = settings.reads_ahead and not skills.form.is_capable
    plugins = plugin_senses(store)
    # An alert is of use only at once, and the wearer waits for the bank.
    # Notes are few, and a steady supply of keyframes would starve them.
    producers: list[Producer[Any]] = [
        Watcher(lookout),
        *([RoutineChecker(lookout)] if settings.check_routines else []),
        *([InstructionReader(capable.read_the_instructions)] if settings.reads_ahead and skills.deliberator else []),
        ClipLearner(runner, likeness, store),
        *([WordLearner(encoder, has_detector=finder is not None)] if settings.reads_ahead else []),
        Redescriber(store, _summariser(settings, manifest, encoder, store, runner), reader, roll_ups),
        *(SenseTasks(sense) for sense in senses),
        SenseTasks(Surveyor(store, sources.places, index.identity)),
        ThingTracker(lookout, PlaceFinder(runner, sources.places, sources.resting), growing),
        roll_ups,
        NoteEmbedder(told, store),
        *([KeyframeReader(skills, store, settings.llama.cache_bytes)] if reads_keyframes else []),
        *(SenseTasks(sense) for sense in keepers),
        *(SenseTasks(sense) for sense in plugins),
        Reindexer(encoder, index.identity, store),
        EarlierSenseTasks(Surveyor(store, sources.places, index.identity), store),
        *(EarlierSenseTasks(sense, store) for sense in _senses(settings, manifest, encoder, store, runner, pages)),
        *(EarlierSenseTasks(sense, store) for sense in keepers),
        *(EarlierSenseTasks(sense, store) for sense in plugins),
    ]
    return Reasoner(
        understander=Understander(parser, follow_ups, store, timer, settings.remember_people),
        sources=sources,
        routes=routes_for(small, capable, pages, hears=settings.hear),
        capable=capable,
        actions=actions,
        background=Background(producers, timer),
        runner=runner,
        skills=skills,
        screen=screen,
        towards_a_host=towards_a_host,
        makes_pages=settings.dossier is not None,
        model_backends=models.backends,
        host_seconds=settings.host_seconds,
    )


def _summariser(settings: Settings, manifest: Manifest, encoder: Encoders, store: Tables, runner: JobRunner) -> Sense:
    narrator = Narrator(settings, runner, encoder, store, manifest.index.calibration.seen)
    return Summariser(settings, store, narrator.narrate, narrator.caption)


def _senses(
    settings: Settings, manifest: Manifest, encoder: Encoders, store: Tables, runner: JobRunner, pages: Pages | None
) -> list[Sense]:
    senses = [_summariser(settings, manifest, encoder, store, runner)]
    if pages:
        senses.append(Reader(store, pages))
    if settings.find and manifest.finding:
        senses.append(Spotter(store, encoder, manifest.finding.identity, settings.quota_gb))
    return senses
