"""Words for where a thing is."""

from wearbuddy.language import words
from wearbuddy.language.sentence import Sentence

SURFACES = (
    "on the table", "on the desk", "on the counter", "on the shelf", "on the floor", "on the ground", "on the wall",
    "on the sofa", "on the chair", "on the bed", "in the sink", "in the cabinet", "in the drawer", "in the fridge",
)  # fmt: skip
_FIXED = frozenset(
    """countertop couch armchair bench stool seat cupboard closet wardrobe refrigerator freezer oven stove dishwasher
    nightstand dresser bookshelf shelve rack hook door window windowsill ceiling stair staircase car road street
    sidewalk pavement grass bathtub sky tree water field garden park kitchen bedroom bathroom hallway""".split()
) | {surface.split()[-1] for surface in SURFACES}
_VAGUE = frozenset("room picture frame air distance use house".split())
_NOWHERE = (words.ABSTRACT - words.WEARER) | words.PICTURE_WORDS | _VAGUE


def helps_to_find(place: str, subject: str) -> bool:
    """ "In the background" does not, and nor does "on the mug" for a mug."""
    sentence = Sentence(place)
    if sentence[0] not in words.PREPOSITIONS:
        return False
    own = set(map(words.singular, words.content_words(subject)))
    return any(phrase.head not in _NOWHERE | own for phrase in sentence.phrases)


def lacks_a_surface(place: str) -> bool:
    """Whether it names only something that may itself be moved. "In the sky" and "in her hand" need no surface."""
    nouns = set(map(words.singular, words.content_words(place)))
    return nouns.isdisjoint(_FIXED | words.WEARER | words.PEOPLE)


def whereabouts(question: str, subject: str, place: str) -> str:
    """Tells the wearer where the subject was: "You left it on the counter", if `place` is "on the counter"."""
    verb = "left" if Sentence(question).matches(r"\b(leave|put|i left|i have left|have i left)\b") else "saw"
    phrases = Sentence(f"the {subject}").phrases
    pronoun = "it"
    if phrases and (phrases[0].head in words.PEOPLE or words.is_plural(phrases[0].words[-1])):
        pronoun = "them"
    return f"You {verb} {pronoun} {place}"
