"""The words with which an unsure answer says so, and says what would help."""

from wearbuddy.engines.utterance import Utterance
from wearbuddy.reasoning.doubt import UNANSWERED, Assurance

_A_GUESS_BELOW = 0.25
_MOST_WORDS = 25  # that a listener will wait for. Only advice is left out for it.
_DOUBT_IS_SAID = (UNANSWERED, "misread", "near_note", "knowledge")  # such answers have their own words for it


def hedge(assurance: Assurance, utterance: Utterance) -> None:
    """Ends an unsure answer's sentence. It comes last, so that a yes or a no is still heard first."""
    if not _needs_words(assurance):
        return
    if not utterance.is_open:
        utterance.say_aside(" I am not sure of that.")
    elif "absence" in assurance.signs:
        utterance.say_aside(", as far as I can tell")
    else:
        utterance.say_aside(", I think" if assurance.confidence >= _A_GUESS_BELOW else ", but I am not sure")


def advise(assurance: Assurance, utterance: Utterance) -> None:
    """Names a dark or blurred view, or else says what would settle a doubt."""
    is_recalled = "recalled" in assurance.signs
    if "dark" in assurance.signs and "light" not in utterance.text.split()[-1]:
        utterance.say_aside(" That view was dark." if is_recalled else " The view is dark: more light would help.")
    elif "blurred" in assurance.signs:
        utterance.say_aside(" That view was blurred." if is_recalled else " The view is blurred: hold still.")
    elif _needs_words(assurance):
        advice = " Check the picture." if is_recalled else " A closer look would help."
        if "absence" in assurance.signs:
            advice = " Another name for it may help."
        if len(f"{utterance.text}{advice}".split()) <= _MOST_WORDS:
            utterance.say_aside(advice)


def _needs_words(assurance: Assurance) -> bool:
    return not assurance.sure and not any(sign in assurance.signs for sign in _DOUBT_IS_SAID)
