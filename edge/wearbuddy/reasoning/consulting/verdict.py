"""What a capable model's opinion comes to: the answer's evidence, its provenance, and the signs of its doubt."""

from dataclasses import replace

from wearbuddy.language.admissions import admits_doubt, admits_ignorance
from wearbuddy.reasoning.consulting.consultation import Outcome
from wearbuddy.reasoning.doubt import NO_ANSWER
from wearbuddy.reasoning.findings import Findings
from wearbuddy.records.answers import Evidence
from wearbuddy.skills.answerer import CANNOT_TELL, Signs
from wearbuddy.skills.dossier import Taught
from wearbuddy.skills.opinion import Opinion, Sureness

_SIGNS: dict[Sureness | None, Signs] = {
    "sure": {"capable": 1.0},
    "likely": {"likely": 1.0},
    "guess": {"guess": 1.0},
    "unknown": NO_ANSWER.signs | {"declined": 1.0},
    None: {"guess": 1.0},  # its reply was cut short
}


def findings_from(outcome: Outcome, before: Findings, reply: str, present: int | None) -> Findings:
    """An answer may repeat anything that the model was shown, cited or not. So it drew on all of that.

    If it cites the `present` frame, that leads the evidence, since the answer is about the present.
    """
    opinion = outcome.opinion
    cited = [outcome.offered[place] for place in opinion.cited]
    evidence = _once_each([each for exhibit in cited for each in exhibit.evidence])
    evidence.sort(key=lambda each: each.frame != present)
    if opinion.seen == "no":
        evidence = []
    elif not cited and opinion.seen != "not_needed" and reply != CANNOT_TELL:
        evidence = [each for place in sorted(opinion.shown) for each in outcome.offered[place].evidence][:1]
    return replace(
        before,
        sightings=(),
        quoted=evidence,
        signs=_signs_of(opinion, reply, is_of_the_view=[each.frame for each in evidence] == [present]),
        decisive=tuple(exhibit.item.id for exhibit in cited if isinstance(exhibit.item, Taught)),
        drew_on=before.drew_on.union(*(exhibit.drew_on for exhibit in outcome.given)),
        words_at_hand=tuple(dict.fromkeys(each for exhibit in outcome.given for each in exhibit.words)),
        subjects=frozenset(name for exhibit in outcome.given for name in exhibit.subjects),
    )


def _signs_of(opinion: Opinion, reply: str, *, is_of_the_view: bool) -> Signs:
    if reply == CANNOT_TELL or (opinion.seen != "no" and admits_ignorance(reply)):
        return _SIGNS["unknown"]
    hedged = {"hedged": 1.0} if admits_doubt(reply) else {}
    if opinion.is_prose and is_of_the_view:  # that needs no citation, and only its words can show a doubt
        return _SIGNS["sure"] | hedged
    if opinion.seen == "not_needed" and not opinion.cited:
        return {"knowledge": 1.0}
    if opinion.seen == "no":
        return _SIGNS[opinion.sureness] | hedged | {"absence": 1.0}
    return _SIGNS[opinion.sureness] | hedged | ({} if opinion.cited else {"uncited": 1.0})


def _once_each(evidence: list[Evidence]) -> list[Evidence]:
    """A frame and its close-up are one piece of evidence, with the closer box."""
    closest: dict[tuple[int, str, str], Evidence] = {}
    for each in evidence:
        key = each.frame, each.source, each.text
        if key not in closest or each.box.area < closest[key].box.area:
            closest[key] = each
    return list(closest.values())
