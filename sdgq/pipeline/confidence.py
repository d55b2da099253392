"""How sure a model was of a label, from the probabilities of the tokens that spell it."""

import json
import math
import re
from collections.abc import Sequence
from itertools import accumulate

from sdgq.teachers.protocol import TokenLogprob

ALTERNATIVES = 10
_VALUE = r'\s*:\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,}]+))'


def confidence(tokens: Sequence[TokenLogprob], field: str | None) -> float | None:
    """Of the value of `field` in a JSON reply. With no field, of the whole reply."""
    text = "".join(token.token for token in tokens)
    pattern = re.escape(json.dumps(field, ensure_ascii=False)) + _VALUE if field else r'\A\s*"?(.+?)"?\s*\Z'
    found = list(re.finditer(pattern, text, re.DOTALL))
    if not found:
        return None
    start, end = found[-1].span(found[-1].lastindex or 0)
    starts = accumulate((len(token.token) for token in tokens), initial=0)
    own = (token for token, at in zip(tokens, starts, strict=False) if at < end and at + len(token.token) > start)
    return round(math.prod(map(_share, own)), 3)


def _share(token: TokenLogprob) -> float:
    """Among the tokens that the constraint allowed."""
    total = sum(math.exp(logprob - token.logprob) for _, logprob in token.top if logprob - token.logprob < 50)
    is_listed = any(text == token.token for text, _ in token.top)
    return 1 / (total + (not is_listed)) if total else math.exp(token.logprob)
