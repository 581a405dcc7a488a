"""Makes a follow-up stand alone. Words are only ever put where they keep the sentence whole."""

import re

from wearbuddy.language import words
from wearbuddy.language.parse import Parse
from wearbuddy.language.reference import Anaphor
from wearbuddy.language.spoken import sounds_of
from wearbuddy.language.things import owner_before

_ONLY_JOINING = frozenset("and but so or what how about was is it that then even just one ones with".split())
_BARE = _ONLY_JOINING | frozenset("when time long ago for many times often exactly did happen at last".split())
_TO_PLURAL = {"is": "are", "was": "were"}
_ASKED_OF_SIGHTINGS = {
    "when": "When did I see {}?",
    "duration": "How long did I see {}?",
    "count": "How many times did I see {}?",
}


def varies_its_base(follow_up: Parse) -> bool:
    """Whether it asks the earlier question again, of another thing, place or time: "and yesterday?"."""
    parts = sounds_of(f"{follow_up.thing} {follow_up.place} {follow_up.time} {follow_up.event}")
    rest = set(sounds_of(follow_up.request)) - set(parts)
    asks_afresh = re.match(r"(?i)(and )?(what|how)(?! about)\b|is\b|was\b", follow_up.timeless)
    return bool(parts) and rest <= _ONLY_JOINING | words.DETERMINERS and not asks_afresh


def varied(base: Parse, follow_up: Parse) -> str:
    """The earlier question, with the follow-up's thing, place or time in place of its own."""
    has_own_time = follow_up.time or follow_up.event
    text = (base.timeless if has_own_time else base.request).rstrip("?.! ")
    if follow_up.thing and not base.thing:
        return follow_up.request
    if follow_up.thing:
        owner = owner_before(follow_up.thing, follow_up.request) or "the"
        text = _with_another(base.thing, f"{owner} {follow_up.thing}", words.expand(text))
    if follow_up.place:
        text = f"{text.replace(base.place, '').rstrip()} {follow_up.place}"
    added = [part[0].lower() + part[1:] for part in (follow_up.time, follow_up.event) if part]
    return " ".join([*text.split(), *added]) + "?"


def _with_another(thing: str, other: str, question: str) -> str:
    """The question about `other` instead. A verb just before it takes its number."""
    verbs = _TO_PLURAL if words.is_plural(other) else {plural: singular for singular, plural in _TO_PLURAL.items()}
    determiners = "|".join(words.DETERMINERS)

    def swap(match: re.Match[str]) -> str:
        verb = verbs.get((match[1] or "").lower(), match[1])
        return f"{verb} {other}" if verb else other

    earlier = rf"(?i)(?:\b(is|are|was|were) )?(?:\b(?:{determiners}) )?{re.escape(thing)}"
    swapped = re.sub(earlier, swap, question, count=1)
    return swapped[0].upper() + swapped[1:]


def naming(follow_up: Parse, referent: str) -> str:
    """The follow-up with its referent named: in place of a pronoun if that is safe, and else at the end."""
    if follow_up.kind in _ASKED_OF_SIGHTINGS and set(sounds_of(follow_up.request)) <= _BARE:
        return _ASKED_OF_SIGHTINGS[follow_up.kind].format(referent)
    text = words.expand(follow_up.request)
    anaphor = Anaphor.of(follow_up)
    said = " ".join(anaphor.sounds)
    found = re.search(rf"(?i)\b{re.escape(said)}\b", text) if said else None
    if found is None or not _can_be_replaced(anaphor, referent):
        return f"{follow_up.request.rstrip('?.! ')} (about {referent})?"
    before = text[: found.start()]
    after = text[found.end() :]
    if said in words.POSSESSIVES and _opens_with_a_noun(after):
        referent += "'" if referent.endswith("s") else "'s"
    elif said == "there" and words.PREPOSITIONS.isdisjoint(sounds_of(before)[-1:]):
        referent = f"at {referent}"
    rewritten = f"{before}{referent}{after}"
    return rewritten if before else rewritten[0].upper() + rewritten[1:]


def _can_be_replaced(anaphor: Anaphor, referent: str) -> bool:
    """ "The other one" is not the referent itself, and "the mug" cannot stand for "they"."""
    means_another = not {"other", "another", "else", "rest", "one", "ones", "then"}.isdisjoint(anaphor.sounds)
    if anaphor.sounds in (("that", "one"), ("those", "ones")):
        means_another = False
    return anaphor.agrees_with(referent) and not means_another


def _opens_with_a_noun(text: str) -> bool:
    return any(map(words.is_content, sounds_of(text)[:1]))
