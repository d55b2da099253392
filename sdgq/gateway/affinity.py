"""Which prompt prefixes each worker probably still holds, going by what was sent to it."""

from collections import OrderedDict
from itertools import takewhile

STEP_CHARACTERS = 128
_TOKENS_PER_STEP = STEP_CHARACTERS // 4
_REMEMBERED_STEPS = 512


class Affinity:
    def __init__(self) -> None:
        self._recent: OrderedDict[int, None] = OrderedDict()

    def held_tokens(self, hashes: list[int]) -> int:
        return _TOKENS_PER_STEP * len(list(takewhile(self._recent.__contains__, hashes)))

    def sent(self, hashes: list[int]) -> None:
        for block_hash in reversed(hashes):  # A prefix's end is forgotten before its beginning.
            self._recent[block_hash] = None
            self._recent.move_to_end(block_hash)
        while len(self._recent) > _REMEMBERED_STEPS:
            self._recent.popitem(last=False)
