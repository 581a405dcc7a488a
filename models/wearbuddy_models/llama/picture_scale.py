"""How much to scale a picture so that it costs a number of tokens. Only the model knows what a size costs."""

import math
from collections.abc import Callable

from wearbuddy_models.manifest import POINTING_TOKENS

_SMALLEST_SIDE = 224  # in pixels, for the longer one: below it little can be seen
_STEP = 0.95  # a little past the estimate, since models round a size up to their patches
_MAX_ENLARGEMENT = 4.0
_POINTING_MARGIN = 1.125


def scale_within(most_tokens: int, longer_side: int, cost: Callable[[float], int]) -> float:
    """The scale at which a picture costs at most `most_tokens`. If there is none, the largest that costs least."""
    scale = 1.0
    costs = {scale: cost(scale)}
    smallest = _SMALLEST_SIDE / longer_side
    while costs[scale] > most_tokens and scale > smallest:
        scale = max(scale * math.sqrt(most_tokens / costs[scale]) * _STEP, smallest)
        costs[scale] = cost(scale)
    return min(costs, key=costs.__getitem__)


def scale_for_pointing(most_tokens: int, longer_side: int, cost: Callable[[float], int]) -> float:
    """The scale at which a picture has the tokens that pointing needs, though it be enlarged for that."""
    ample = round(POINTING_TOKENS * _POINTING_MARGIN)
    tokens = cost(1.0)
    if POINTING_TOKENS <= tokens <= max(most_tokens, ample):
        return 1.0
    if tokens > most_tokens > ample:
        return scale_within(most_tokens, longer_side, cost)
    return min(math.sqrt((POINTING_TOKENS + ample) / 2 / tokens), _MAX_ENLARGEMENT)
