"""The doubt that a model puts in its own words."""

import re

from wearbuddy.language.sentence import Sentence

_QUOTED = r'["\u201c][^"\u201d]*["\u201d]'
_IGNORANCE = (
    r"(^|\bi )(cannot|can not|(am )?unable to|do not) (tell|know|say|determine|read|make out|identify|answer)\b"
    r"|^(it is )?(unanswerable|unknown|unclear|unreadable|illegible|not (visible|clear|sure|known|possible))\b"
    r"|^i am sorry\b|\bi am not sure\b|\bno (idea|way to tell)\b|\bnot enough information\b"
    r"|\bcannot be (determined|read|seen)\b"
    r"|\b(image|picture|photo) (does not (show|provide)|is (too )?(blurr(y|ed)|dark|unclear))\b"
)
_GUESSING = (
    r"\b(i (think|believe|guess)|(might|may|could) be|maybe|perhaps|possibly|probably|(hard|difficult) to (tell|say))\b"
)


def admits_ignorance(reply: str) -> bool:
    """Whether it opens by saying that it cannot answer. "A mug, but I cannot read its label" does answer."""
    opening = re.split(r"(?i)[.;] |\b(?:but|though|although)\b", _own_words(reply))[0]
    return Sentence(opening).matches(_IGNORANCE)


def admits_doubt(reply: str) -> bool:
    return Sentence(_own_words(reply)).matches(f"{_GUESSING}|{_IGNORANCE}")


def _own_words(reply: str) -> str:
    return re.sub(_QUOTED, "it", reply)
