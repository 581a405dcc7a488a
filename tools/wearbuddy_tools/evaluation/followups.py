"""The question filter and the rewriting, on conversations without pictures."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from wearbuddy.files.table import read_table
from wearbuddy.language.words import content_words, singular
from wearbuddy.reasoning.question_filter import OLDER, RECENT, find_base
from wearbuddy.records.record import Record, clean_text
from wearbuddy.skills.decisions import Decisions, Pair
from wearbuddy.sources.questions import from_json_cell
from wearbuddy_models.cancellation import Cancellation
from wearbuddy_tools.evaluation.cases import Texts
from wearbuddy_tools.evaluation.totals import share


class FollowUp(Record):
    question: Annotated[str, AfterValidator(clean_text)]
    history: Annotated[list[Pair], BeforeValidator(from_json_cell)] = []
    base: Annotated[int | list[int] | None, BeforeValidator(from_json_cell)] = None
    referent: Texts = []


def read_followups(path: Path) -> list[FollowUp]:
    return read_table(path, ["question"], FollowUp.model_validate)


def predict(question: str, history: Sequence[Pair], decisions: Decisions) -> dict[str, Any]:
    recent = range(len(history))[-RECENT:]
    behind = range(len(history))[:-RECENT]

    def older() -> list[int]:
        """As the store chooses them."""
        words = set(map(singular, content_words(question)))
        sharing = [
            n for n in behind if words & set(map(singular, content_words(f"{history[n].question} {history[n].answer}")))
        ]
        return sorted({*behind[-OLDER:], *sharing[-OLDER:]})

    cancel = Cancellation()
    base = find_base(question, recent, older, history.__getitem__, decisions, None, cancel)
    return {"base": base, "rephrased": question if base is None else decisions.resolve(question, history[base], cancel)}


def summarise_followups(cases: Sequence[FollowUp], predictions: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    if all(case.base is None for case in cases):
        return None
    marked = [(c, p, c.base if isinstance(c.base, list) else [c.base]) for c, p in zip(cases, predictions, strict=True)]
    return {
        "right": share(predicted["base"] in bases for _, predicted, bases in marked),
        "chained_or_not": share((predicted["base"] is None) == (case.base is None) for case, predicted, _ in marked),
        "referent_named": share(
            _contains(predicted["rephrased"], case.referent) for case, predicted, _ in marked if case.referent
        ),
    }


def _contains(question: str, referents: Sequence[str]) -> bool:
    """Whether it has one of them, with any ending: "clamp" is in "the clamps"."""
    return any(re.search(rf"(?i)(?<!\w){re.escape(referent)}", question) for referent in referents)
