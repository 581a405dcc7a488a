"""The Agentic Context Bank's metrics, and the statistics of its Tables 7 and 8."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from statistics import mean
from typing import Any, get_args

from wearbuddy.bank.queries import Judgement
from wearbuddy.records.subjects import CueType, Subject
from wearbuddy_models.prompt import Box
from wearbuddy_tools.evaluation.personal import PersonalCase
from wearbuddy_tools.evaluation.totals import share


def overlaps(first: Box | None, second: Box) -> bool:
    """Intersection over union is at least a half."""
    if first is None:
        return False
    common = first.common_area(second)
    return common > 0 and 2 * common >= first.area + second.area - common


def _right(case: PersonalCase, judgement: Judgement) -> bool:
    if isinstance(case.answer, Box):
        return overlaps(judgement.box, case.answer)
    return str(case.answer).casefold() == (judgement.answer if case.choices else judgement.verdict or "").casefold()


def summarise_personal(
    results: Sequence[tuple[PersonalCase, Judgement]], subjects: Collection[Subject]
) -> dict[str, Any] | None:
    if not (labelled := [(case, _right(case, judgement)) for case, judgement in results if case.answer is not None]):
        return None
    closed = [
        (str(case.answer).lower(), right)
        for case, right in labelled
        if not case.choices and isinstance(case.answer, str)
    ]
    classes = [mean(right for answer, right in closed if answer == each) for each in {answer for answer, _ in closed}]
    return {
        **({"macro_accuracy": round(mean(classes), 3)} if classes else {}),
        "choice_accuracy": share(right for case, right in labelled if case.choices),
        "box_at_iou_0.5": share(right for case, right in labelled if isinstance(case.answer, Box)),
        "by_task": {
            task: share(right for case, right in labelled if case.task == task)
            for task in dict.fromkeys(case.task for case, _ in labelled)
        },
        **_statistics([judgement for _, judgement in results], subjects),
    }


def _statistics(judgements: Sequence[Judgement], subjects: Collection[Subject]) -> dict[str, Any]:
    clips = [clip for each in subjects for clip in each.clips]
    entries = {e.id: e for each in subjects for e in each.entries}
    if not entries:
        return {}
    active = [entry for entry in entries.values() if entry.active]
    looked = [each for each in judgements if each.requested]

    def by_type(ids: Iterable[str], over: int) -> dict[str, float]:
        counts = Counter(entries[id_].type for id_ in ids)
        return {type_: round(counts[type_] / max(over, 1), 2) for type_ in get_args(CueType)}

    return {
        "stage_1": {
            "cues_per_clip": round(mean(clip.cues for clip in clips), 2),
            "entries_per_bank": by_type((entry.id for entry in active), len(subjects)),
            "compression": round(len(active) / sum(clip.cues for clip in clips), 2),
            "revision_operations": share(event.name != "ADD" for entry in entries.values() for event in entry.history),
            "updated_entries": share(len(entry.history) > 1 for entry in active),
            "dropped_as_invalid": sum(clip.dropped for clip in clips),
        },
        "stage_2": {
            "visual_requests": share(bool(each.requested) for each in judgements),
            "requested_per_request": by_type((id_ for each in looked for id_ in each.requested), len(looked)),
            "decisive_per_request": by_type((id_ for each in looked for id_ in each.decisive), len(looked)),
        },
    }
