"""A reply's text as it grows: stop strings, repetition loops, and what is safe to stream."""

import re

from sdgq.teachers.protocol import FinishReason, OnText, Sampling

# A loop is one piece of text four times in a row, over at least this many characters.
# Shorter repeats are ordinary: a table's rule, a row of zeros.
_LOOP_CHARS = 160
_LONGEST_PERIOD = 400
_CHECK_EVERY = 32
_REPEATS = re.compile(rf"(.{{1,{_LONGEST_PERIOD}}}?)\1{{3,}}", re.DOTALL)


def ends_in_loop(text: str) -> bool:
    match = _REPEATS.match(text[: -4 * _LONGEST_PERIOD - 1 : -1])
    return match is not None and match.end() >= _LOOP_CHARS


class ReplyText:
    def __init__(self, sampling: Sampling, on_text: OnText | None = None) -> None:
        self.text = ""
        self._stops = [stop for stop in sampling.stop if stop]
        self._end_loops = sampling.end_loops
        self._on_text = on_text
        self._sent = 0
        self._checked = 0

    def add(self, piece: str) -> FinishReason | None:
        """Append `piece`, and say why the reply ends here, if it does."""
        self.text += piece
        found = [at for stop in self._stops if (at := self.text.find(stop, self._sent)) >= 0]
        if found:
            self.text = self.text[: min(found)]
            return "stop"
        self._send(len(self.text) - self._undecided())
        if self._end_loops and len(self.text) - self._checked >= _CHECK_EVERY:
            self._checked = len(self.text)
            if ends_in_loop(self.text):
                return "loop"
        return None

    def finish(self) -> str:
        self._send(len(self.text))
        return self.text

    def _undecided(self) -> int:
        """How many characters at the end may yet turn out to begin a stop string."""
        lengths = (n for stop in self._stops for n in range(1, len(stop)) if self.text.endswith(stop[:n]))
        return max(lengths, default=0)

    def _send(self, end: int) -> None:
        if end > self._sent:
            if self._on_text:
                self._on_text(self.text[self._sent : end])
            self._sent = end
