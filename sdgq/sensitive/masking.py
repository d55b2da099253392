"""Masks what is sensitive in all the texts of a document or of some rows, and counts it."""

import functools
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeVar

from sdgq.sensitive import contacts, credentials, labelled

T = TypeVar("T")
Change = Callable[[str, str], str]
"""Takes a text and its label, such as its column's name, and gives the text that is to stand there."""
Finding = tuple[int, int, str]

MASKS = {"credentials": "[secret]", "emails": "[e-mail address]", "phones": "[phone number]"}


def in_json(value: Any, change: Change, label: str = "") -> Any:
    if isinstance(value, str):
        return change(value, label)
    if isinstance(value, dict):
        return {key: in_json(item, change, key) for key, item in value.items()}
    return [in_json(item, change, label) for item in value] if isinstance(value, list | tuple) else value


@functools.lru_cache(maxsize=4096)
def is_telling(label: str) -> bool:
    return len(label) < 80 and bool(labelled.NAME.search(label) or contacts.NAME.search(label))


@dataclass(frozen=True)
class Masking:
    keep_secrets: bool = False
    redact: bool = False

    def apply(self, value: T, walk: Callable[[T, Change], T] = in_json) -> tuple[T, Counter[str]]:
        """The texts are searched as one, since a private key may run through several paragraphs."""
        texts: list[str] = []
        lines: list[str] = []

        def note(text: str, label: str) -> str:
            texts.append(text)
            lines.append(f"{label}: {text}\n" if is_telling(label) else f"{text}\n")
            return text

        walk(value, note)
        found = self._find("".join(lines))
        if wanted := [one for one in found if self.redact or one[2] == "credentials"]:
            masked = iter(_masked(texts, list(accumulate(map(len, lines))), wanted))
            value = walk(value, lambda text, label: next(masked))
        return value, Counter(kind for *_, kind in found)

    def _find(self, text: str) -> list[Finding]:
        places = {
            "credentials": () if self.keep_secrets else credentials.find(text),
            "emails": contacts.emails(text),
            "phones": contacts.phones(text),
        }
        return _merged((start, end, kind) for kind, own in places.items() for start, end in own)


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Those that overlap become one, which is a credential if any of them is."""
    merged: list[Finding] = []
    for start, end, kind in sorted(findings):
        if merged and start < merged[-1][1]:
            start, earlier_end, earlier_kind = merged.pop()
            end, kind = max(end, earlier_end), min(kind, earlier_kind, key=list(MASKS).index)
        merged.append((start, end, kind))
    return merged


def _masked(texts: list[str], line_ends: list[int], findings: list[Finding]) -> list[str]:
    """Each text stands at the end of its line, before the line break."""
    pieces: dict[int, list[str]] = {}
    copied = Counter[int]()
    for start, end, kind in findings:
        for n in range(bisect_right(line_ends, start), bisect_right(line_ends, end - 1) + 1):
            offset = line_ends[n] - 1 - len(texts[n])
            if (first := max(start - offset, 0)) < (last := min(end - offset, len(texts[n]))):
                pieces.setdefault(n, []).extend((texts[n][copied[n] : first], MASKS[kind]))
                copied[n] = last
    return ["".join(pieces[n]) + text[copied[n] :] if n in pieces else text for n, text in enumerate(texts)]
