"""The words with which an unsure answer says so, and says what would help."""

from wearbuddy.engines.utterance import Utterance
from wearbuddy.reasoning.doubt import UNANSWERED, Assurance
from wearbuddy.skills.answerer import Signs

POOR_VIEW = {"dark": "The view is dark: more light would help.", "blurred": "The view is blurred: hold still."}
_POOR_EARLIER_VIEW = {"dark": "That view was dark.", "blurred": "That view was blurred."}
_A_GUESS_BELOW = 0.25
_MOST_WORDS = 25  # that a listener will wait for. Only advice is left out for it.
_DOUBT_IS_SAID = (UNANSWERED, "hedged", "misread", "near_note", "knowledge")  # in the answer's own words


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
    """Names a dark or blurred view, and warns of a risky guess. Failing those, it says what would settle a doubt."""
    signs = assurance.signs
    warnings = _warnings(signs)
    for warning in warnings:
        if warning not in utterance.text:
            utterance.say_aside(f" {warning}")
    if not warnings and (_needs_words(assurance) or "declined" in signs):
        advice = f" {_what_would_help(signs)}"
        if len(f"{utterance.text}{advice}".split()) <= _MOST_WORDS:
            utterance.say_aside(advice)


def _warnings(signs: Signs) -> list[str]:
    views = _POOR_EARLIER_VIEW if _is_of_the_past(signs) else POOR_VIEW
    warnings = [words for fault, words in views.items() if fault in signs]
    return [*warnings, "Do not rely on me for this."] if "risky" in signs else warnings


def _what_would_help(signs: Signs) -> str:
    if "absence" in signs:
        return "Another name for it may help."
    return "Check the picture." if _is_of_the_past(signs) else "A closer look would help."


def _is_of_the_past(signs: Signs) -> bool:
    return "recalled" in signs or "earlier" in signs


def _needs_words(assurance: Assurance) -> bool:
    return not assurance.sure and not any(sign in assurance.signs for sign in _DOUBT_IS_SAID)
