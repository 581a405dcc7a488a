"""The alternatives that a question such as "is it open or shut?" offers."""

from typing import NamedTuple

from wearbuddy.language import words
from wearbuddy.language.sentence import Sentence

_MOST = 5
_NO_ALTERNATIVE = r"\bor (not\b|(no|so|what|something|whatever|somewhere|two|more|less) ([,.?!]|like))"
# In these, "or" joins things of which any will do.
_ANY_OF_THEM = (
    r"^((is|are|was|were) there|(do|did|can|have) (i|you|we) (see|seen|have|got))\b(?! (more|less|fewer))"
    r"|\b(any\w*|contains?)\b|^(where|when|how|why|what colou?r)\b[^,?]* or "
    r"|^(what|which)( is the)? \w+ or \w+ (of|is|are|was|were|do|does|did)\b"
)
_IT_HAS = r"^(do|does|did) (this|that|it|these|those)( \w+)? have\b"
_OPENS_A_CLAUSE = words.AUXILIARIES | words.QUESTION_WORDS
_AFTERTHOUGHTS = frozenset("now today here then please currently earlier".split())
_LEADING = words.PREPOSITIONS | words.DETERMINERS


class _Part(NamedTuple):
    start: int
    end: int


def alternatives_in(question: str) -> tuple[str, ...]:
    """In the question's words. Empty if it offers no choice: "is there a pen or a pencil?" wants a yes or a no."""
    sentence = Sentence(question)
    if "or" not in sentence.words or sentence.matches(_NO_ALTERNATIVE) or _takes_any(sentence):
        return ()
    joins = [place for place, word in enumerate(sentence.words) if word == "or"]
    later = [_after(sentence, join) for join in joins]
    if any(part.start >= part.end for part in later):
        return ()
    first = _before(sentence, joins[0], later[0])
    parts = [*_listed_before(sentence, first), first, *later]
    if first.start >= first.end or len(parts) > _MOST:
        return ()
    options = tuple(sentence.slice(*part) for part in parts)
    return options if len({option.lower() for option in options}) == len(options) else ()


def core_of(option: str) -> str:
    """An alternative without the little words that lead to it: "library" for "in the library"."""
    said = option.split()
    while len(said) > 1 and said[0].lower() in _LEADING:
        del said[0]
    return " ".join(said)


def _takes_any(sentence: Sentence) -> bool:
    """ "Does it have nuts or eggs?" does. "Does it have long or short sleeves?" and "two or three?" do not."""
    join = sentence.words.index("or")
    before = sentence[join - 1]
    after = sentence[join + 1]
    if words.is_number(before) and words.is_number(after):
        return False
    return sentence.matches(_ANY_OF_THEM) or (sentence.matches(_IT_HAS) and not words.is_adjective(before))


def _after(sentence: Sentence, join: int) -> _Part:
    start = join + 1
    if sentence[start] in words.AUXILIARIES and sentence[start + 1] in words.PRONOUNS:  # "or is it blue"
        start += 2
    end = start
    while sentence[end][:1].isalnum() and sentence[end] != "or":
        end += 1
    if sentence.words[end - 2 : end] == ["right", "now"] and end - start > 2:
        end -= 2
    while end - start > 1 and sentence[end - 1] in _AFTERTHOUGHTS:
        end -= 1
    return _Part(start, end)


def _before(sentence: Sentence, join: int, second: _Part) -> _Part:
    """The first alternative, which is taken to begin as the second does."""
    end = join - 1 if sentence[join - 1] == "," else join
    clause = _clause_start(sentence, end)
    if clause and _OPENS_A_CLAUSE.isdisjoint(sentence.words[clause:end]):  # "which is it, this or that?"
        return _Part(clause, end)
    opening = sentence[second.start]
    if second.end - second.start > 1:
        for kind in ({opening} & _LEADING, words.PREPOSITIONS - {"of"}, words.DETERMINERS):
            alike = [place for place in range(clause + 1, end - 1) if sentence[place] in kind]
            if opening in kind and alike:
                return _Part(alike[-1], end)
    start = end - 1
    while start > clause + 1 and words.is_content(sentence[start - 1]):
        start -= 1
    if _is_one_name(sentence, _Part(start, end)):
        return _Part(start, end)
    has_the_subject = sentence[start - 1] in words.DETERMINERS - {"a", "an"}  # "is the mug red or blue?"
    longest = 1 if has_the_subject else second.end - second.start
    return _Part(max(start, end - longest, clause + 1), end)


def _is_one_name(sentence: Sentence, run: _Part) -> bool:
    """It is in "is it oat milk or ..." and "is this green tea or ...". In "is this shirt wool or ..." it is not."""
    if run.start < 2 or sentence[run.start - 2] not in words.COPULAS:
        return False
    *qualities, last = sentence.words[run.start : run.end]
    if words.is_adjective(last) or not words.content_words(last):
        return False
    subject = sentence[run.start - 1]
    if subject in words.DEMONSTRATIVES:
        return all(map(words.is_adjective, qualities))
    return subject in ("it", "they")


def _listed_before(sentence: Sentence, first: _Part) -> list[_Part]:
    """The "pen" of "which is nearer, the pen, the cup or the key?"."""
    listed: list[_Part] = []
    start = first.start
    while sentence[start - 1] == ",":
        end = start - 1
        start = _clause_start(sentence, end)
        opens_the_question = start == 0 or not _OPENS_A_CLAUSE.isdisjoint(sentence.words[start:end])
        if opens_the_question:
            if sentence[start] in words.COPULAS and first.end - first.start == 1 and end - start > 2:
                listed.insert(0, _Part(end - 1, end))  # "is it red, green or blue?"
            break
        if start < end:
            listed.insert(0, _Part(start, end))
    return listed


def _clause_start(sentence: Sentence, end: int) -> int:
    marks = [place for place in range(end) if sentence[place] in (",", "?", ".", ":", ";")]
    return marks[-1] + 1 if marks else 0
