"""A sentence split into words and noun phrases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from wearbuddy.english import words as w

_ABSTRACT = w.STAND_INS | w.PROPERTIES | w.PLACES | w.WEARER


@dataclass(frozen=True)
class Phrase:
    """Words `start` to `end` of a sentence, which do not include the determiner."""

    start: int
    end: int
    determiner: str
    words: tuple[str, ...]

    @property
    def head(self) -> str:
        return w.singular(self.words[-1])

    @property
    def asked_for(self) -> bool:
        """As in "which appliance": it describes the answer, not the thing asked about."""
        return self.determiner in w.QUESTION_WORDS

    @property
    def concrete(self) -> bool:
        return bool(self.owner) or (
            self.head not in _ABSTRACT and self.head not in w.ADJECTIVES - {"orange"} and not self.head.isdigit()
        )

    @property
    def owner(self) -> str:
        """The "box" of "box's lid": what must have been seen, whichever part is asked about."""
        return re.split(r"'s\b", " ".join(self.words))[0] if any("'s" in word for word in self.words[:-1]) else ""


class Sentence:
    def __init__(self, text: str) -> None:
        self.text = w.expand(text)
        self._spans = [match.span() for match in w.WORD.finditer(self.text)]
        self.words = [self.text[start:end].lower() for start, end in self._spans]

    def __getitem__(self, place: int) -> str:
        """The word at `place`, or "" outside the sentence."""
        return self.words[place] if 0 <= place < len(self.words) else ""

    def matches(self, pattern: str) -> bool:
        """Searches the lower-case words, joined by spaces."""
        return bool(re.search(pattern, " ".join(self.words)))

    def slice(self, start: int, end: int) -> str:
        return self.text[self._spans[start][0] : self._spans[end - 1][1]]

    def replace(self, start: int, end: int, text: str) -> str:
        return self.text[: self._spans[start][0]] + text + self.text[self._spans[end - 1][1] :]

    @cached_property
    def phrases(self) -> list[Phrase]:
        return [phrase for start, end in self._runs() if (phrase := self._phrase(start, end))]

    @cached_property
    def things(self) -> list[Phrase]:
        """The phrases that name something one could see."""
        return [phrase for phrase in self.phrases if phrase.concrete and not phrase.asked_for]

    def with_complement(self, phrase: Phrase, prepositions: frozenset[str] = w.PREPOSITIONS) -> str:
        """A phrase with those that hang on it: "picture on the wall"."""
        end = phrase.end
        for following in self.phrases:
            link = self.words[end : following.start - bool(following.determiner)]
            if following.start > end and link and set(link) <= prepositions and following.concrete:
                end = following.end
        return self.slice(phrase.start, end)

    def _runs(self) -> Iterator[tuple[int, int]]:
        for content, group in groupby(range(len(self.words)), self._is_content):
            if content:
                places = list(group)
                yield places[0], places[-1] + 1

    def _is_content(self, place: int) -> bool:
        word = self[place]
        if word in ("can", "will"):  # a noun, unless it opens a question or a verb follows
            opens = not place or self[place - 1] in w.QUESTION_WORDS | w.PRONOUNS | {","} | w.CONJUNCTIONS
            return not opens and self[place + 1] not in w.PRONOUNS | w.ARTICLES | {"be", "not"}
        return w.is_content(word)

    def _phrase(self, start: int, end: int) -> Phrase | None:
        before = self[start - 1]
        determiner = before if before in w.DETERMINERS | {"what", "which", "whose"} else ""
        if before == "how":
            return None
        if not determiner and (before in w.PRONOUNS or self[start] in w.VERBS or self._opens_with_verb(start, end)):
            start += 1
        if determiner in w.DEMONSTRATIVES and self[start] in w.VERBS:
            return None
        cut = next((place for place in range(start + 1, end) if self._is_verb(place, end)), end)
        if cut == end and end - start > 1 and self._ends_with_predicate(start - bool(determiner), end):
            cut -= 1
        if cut - start > 1 and self[cut - 1] in w.ADJECTIVES and not w.is_adjective(self[cut - 2]):  # "desk full of"
            cut -= 1
        return Phrase(start, cut, determiner, tuple(self.words[start:cut])) if cut > start else None

    def _opens_with_verb(self, start: int, end: int) -> bool:
        before = self[start - 1]
        if before in ("to", "who", "please") or before in w.ADVERBS - {"many", "much", "there", "enough"}:
            return before != "to" or self[start - 2] not in ("next", "close")
        return w.is_participle(self[start]) and (end - start == 1 or before in w.AUXILIARIES)

    def _is_verb(self, place: int, end: int) -> bool:
        word = self[place]
        if w.is_adjective(self[place - 1]) and place < end - 1:
            return False
        if word.endswith("ing"):  # "the person sitting", but "the white washing machine"
            return w.is_participle(word) and (place == end - 1 or self[place + 1] in w.ADJECTIVES)
        return word in w.VERBS or w.is_participle(word)

    def _ends_with_predicate(self, opening: int, end: int) -> bool:
        """As in "does the tour start" and "is the chain rusty"."""
        verb = self[opening - 1]
        if verb in w.DO | w.MODALS and self[opening - 2] not in w.PRONOUNS:
            return self[end] not in ("have", "be", "do")
        closes = not self[end].isalnum()
        return verb in w.COPULAS and (self[end - 1] in w.ADJECTIVES or (opening == 1 and closes))
