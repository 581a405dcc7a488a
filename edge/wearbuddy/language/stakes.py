"""Questions on which a wrong guess could hurt the wearer."""

from wearbuddy.language.phrasing import asks_where
from wearbuddy.language.sentence import Sentence

_ALLERGENS = r"(pea|wal|hazel)?nuts?|almonds?|milk|dairy|eggs?|soya?|wheat|sesame|shellfish|fish|sugar|alcohol"
_RISKS = (
    r"\b(allerg\w+|gluten|lactose|diabet\w+|c(o)?eliac)\b",
    rf"\b(contains?|free (of|from)|made with|traces? of)\b.*\b({_ALLERGENS})\b",
    rf"\b({_ALLERGENS})([ -]+free| in (it|this|that|these|those|them|here))\b",
    r"\b(medicines?|medications?|meds|pills?|tablets|drugs?|prescriptions?|insulin|painkillers?|antibiotics?)\b",
    r"\b((un)?safe|dangerous|poison\w*|toxic|edible|mou?ldy?|gone (off|bad))\b(?<!the safe)",
    r"\b(can|may|should|ok|okay|good|fit)( (i|we|he|she|to))( still)? (eat|drink|swallow)\b|\bcooked through\b",
    r"\b(can|may|should|ok|okay|clear|to)( (i|we))? cross\b|\b(traffic|pedestrian|crossing|walk) (lights?|signals?)\b",
    r"\b(cars?|traffic|bikes?|bus|train|anything) coming\b",
    r"\b(stove|hob|cooker|oven|burners?|gas|iron) (still |turned |switched )?(on|off|lit)( \W|$)",
)


def bears_on_safety(question: str) -> bool:
    """Whether it is about allergens, medicines, bad food, traffic or fire. To look for one's pills is harmless."""
    sentence = Sentence(question)
    return not asks_where(question) and any(map(sentence.matches, _RISKS))
