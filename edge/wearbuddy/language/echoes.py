"""Whether something that was heard only repeats a known text, as when a microphone picks up an answer."""

from rapidfuzz import fuzz

from wearbuddy.language.spoken import sounds_of

_ALIKE = 80  # of 100
_LONGER_BY = 1.2  # figures are heard as words
_TELLING = 12  # letters, from which a part of a text is known as that


def echoes(speech: str, text: str) -> bool:
    heard, known = ("".join(sounds_of(each)) for each in (speech, text))
    is_a_part = _TELLING <= len(heard) <= _LONGER_BY * len(known)
    return (fuzz.partial_ratio if is_a_part else fuzz.ratio)(heard, known) >= _ALIKE
