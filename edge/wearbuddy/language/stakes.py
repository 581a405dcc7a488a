"""Questions on which a wrong guess could hurt the wearer."""

from wearbuddy.language.sentence import Sentence

_RARELY_SOUGHT = r"((pea|wal|hazel)?nuts?|almonds?|cashews?|dairy|soya?|wheat|sesame|shellfish)"
_ALLERGENS = rf"({_RARELY_SOUGHT}|milk|eggs?|fish|sugar|alcohol)"  # one may only be looking for the milk
_MEDICINES = (
    r"(medicines?|medications?|meds|pills?|tablets|drugs?|prescriptions?|insulin|painkillers?|antibiotics?|aspirin"
    r"|ibuprofen|paracetamol|acetaminophen|tylenol|advil|antihistamines?|inhaler)"
)
_HEAT = r"(stove|hob|cooker|oven|grill|burners?|gas|iron|heater|candles?)"
_SWITCHED = r"((on|off)(?! (the|an?|my|your|top)\b)|lit|burning|hot)"
_RISKS = (
    r"\b(allerg\w+|gluten|lactose|diabet\w+|c(o)?eliac)\b",
    rf"\b(contains?|free (of|from)|made with|traces? of)\b.*\b{_ALLERGENS}\b",
    rf"\b(this|that|it|these|those)( \w+)? (have|has|got)\b.*\b{_ALLERGENS}\b",
    rf"\b{_ALLERGENS}([ -]+free| in (it|this|that|these|those|them))\b",
    rf"^(is|are) there\b.*\b{_RARELY_SOUGHT}\b",
    rf"\b{_MEDICINES}\b",
    r"\b((un)?safe|dangerous|poison\w*|toxic|edible|mou?ldy?|gone (off|bad)|expired)\b(?<!the safe)(?<! a safe)",
    r"\b(can|may|should|ok|okay|good|fit)( (i|we|he|she|to))( still)? (eat|drink|swallow)\b",
    r"^(is|are)\b.*\b(cooked|raw)\b",
    r"\b(can|may|should|ok|okay|clear|to)( (i|we))? cross\b|\b(traffic|pedestrian|crossing|walk) (lights?|signals?)\b",
    r"\b(cars?|traffic|bikes?|bus|train|anything) coming\b|\b(road|street|way) clear\b|\blights? (green|red)\b",
    rf"\b{_HEAT}( still| turned| switched)? {_SWITCHED}\b|\b(turn|switch)\w* (on|off) (the|my) {_HEAT}\b",
    r"\b(on fire|smoke|burning)\b",
)
_ONLY_LOOKING = r"^(\w+ , )?(where|when|what time|how long ago)\b(?!.*\b(safe|cross|take|took)\b)|\bseen? my\b"


def bears_on_safety(question: str) -> bool:
    """Whether it is about allergens, medicines, bad food, traffic or fire. To look for one's pills is harmless."""
    sentence = Sentence(question)
    return not sentence.matches(_ONLY_LOOKING) and any(map(sentence.matches, _RISKS))
