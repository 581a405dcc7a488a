"""The parser and the filter on their own, for measuring them without pictures."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from wearbuddy.engines.forms import form_of
from wearbuddy.engines.language_models import LanguageModels
from wearbuddy.language.parser import Parser, parser_for
from wearbuddy.settings import Settings
from wearbuddy.skills.decisions import Decisions
from wearbuddy_models.bundle import Bundle
from wearbuddy_models.sentence_encoder import SentenceEncoder


@contextmanager
def understanding(settings: Settings, bundle: Bundle) -> Iterator[tuple[Parser, Decisions]]:
    with _parser(settings, bundle) as parser, closing(LanguageModels(settings, bundle)) as models:
        role = models.roles.filter
        yield parser, form_of(role).decisions(role.model, bundle.manifest.index.calibration.seen, parser)


@contextmanager
def _parser(settings: Settings, bundle: Bundle) -> Iterator[Parser]:
    if bundle.manifest.sentence is None:
        yield Parser()
        return
    with closing(SentenceEncoder(bundle, settings.encoders)) as encoder:
        yield parser_for(bundle.manifest, encoder.embed_words)
