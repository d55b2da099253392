"""The values of `--budget` and `--price`. An option keeps the text, and these read it."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import click

_NUMBER = r"\d+(?:\.\d+)?|\.\d+"
_TOKENS = {"": 1, "k": 10**3, "K": 10**3, "M": 10**6, "B": 10**9}
_SECONDS = {"s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hour": 3600}


class Budget(NamedTuple):
    amount: float
    is_time: bool
    """Whether the amount is seconds, and not tokens."""

    @classmethod
    def read(cls, text: str) -> "Budget":
        plain = re.sub(r"[,_](?=\d{3}(?!\d))", "", text.strip())
        if found := re.fullmatch(rf"({_NUMBER}) *([a-zA-Z]*?)(?: *tokens)?", plain):
            number, unit = float(found[1]), found[2]
            seconds = _SECONDS.get(unit.lower()) or (len(unit) > 2 and _SECONDS.get(unit.lower().removesuffix("s")))
            if amount := number * (seconds or _TOKENS.get(unit, 0)):
                return cls(amount, bool(seconds))
        raise ValueError(f"{text!r} is no budget. Give tokens, as in 500000, 500k or 2M, or a time, as in 45min or 2h.")


class Price(NamedTuple):
    """Of a million tokens, in any currency."""

    prompt: float
    generated: float

    @classmethod
    def read(cls, text: str) -> "Price":
        if found := re.fullmatch(rf" *({_NUMBER}) *(?:/ *({_NUMBER}) *)?", text):
            return cls(float(found[1]), float(found[2] or found[1]))
        raise ValueError(f"{text!r} is no price. Give that of a million tokens in and out, as in 0.15/0.60.")

    def of(self, prompt: float, generated: float) -> float:
        return (prompt * self.prompt + generated * self.generated) / 10**6


def _checked_by(read: Callable[[str], object]) -> Any:
    def check(text: str) -> str:
        read(text)
        return text

    return click.types.convert_type(check)


BUDGET, PRICE = _checked_by(Budget.read), _checked_by(Price.read)
