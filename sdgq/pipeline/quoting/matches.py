"""Where a question's words stand in a sentence, and what is round them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, takewhile

from sdgq.pipeline.quoting.english import AMOUNT, CLAUSE_EDGE, HELPER, PREPOSITIONS, Word, is_past, keys, spell

# An aside between commas, or a first verb before "and", may be left out.
_ASIDE = re.compile(r", .* ,( \w+)?|\w+s [^,]* and( must| can| may)?( not)?")


@dataclass(frozen=True)
class Match:
    """A sentence in parts, round the words that the question has."""

    before: list[Word]
    found: list[Word]
    inside: list[Word]
    """From the first word found to the last, with all between."""
    hole: list[Word]
    """What the question leaves out just before a preposition: "describe (the choir) as"."""
    after: list[Word]

    @property
    def clause_before(self) -> list[Word]:
        edges = [n + 1 for n, word in enumerate(self.before) if CLAUSE_EDGE.fullmatch(word.lower)]
        return self.before[max(edges, default=0) :]

    @property
    def clause_after(self) -> list[Word]:
        return list(takewhile(lambda word: word.lower not in (",", ";", "and", "but", "which", "that"), self.after))

    @property
    def has_subject(self) -> bool:
        """The question begins where a clause does, or leaves out only a pronoun, or a title before a name."""
        dropped = [word for word in self.clause_before if word.key and word.lower not in ("it", "they", "some")]
        is_title = len(dropped) <= 3 and self.found[0].text[0].isupper() and all(map(_is_modifier, dropped))
        return self.is_main_clause and self.found[0].lower not in PREPOSITIONS and (not dropped or is_title)

    @property
    def is_main_clause(self) -> bool:
        opened_by = self.before[: len(self.before) - len(self.clause_before)][-1:]
        return not opened_by or opened_by[0].lower in (",", ";", "and", "but", "while", "whereas")

    @property
    def ends_phrase(self) -> bool:
        following = self.after[0].lower if self.after else ","
        ends = following in PREPOSITIONS - {"of"} or bool(CLAUSE_EDGE.fullmatch(following))
        is_rough_amount = re.match(rf"(?:over|under|about|around) {AMOUNT}\b", spell(self.after))
        return ends and not is_rough_amount and self.found[-1].lower not in PREPOSITIONS


def matches(words: list[Word], body: list[str]) -> Iterator[Match]:
    """Each place where the sentence has the body's words in order, and what is between them may be left out."""
    for first in (n for n, word in enumerate(words) if body and word.key == body[0]):
        places = [first]
        for key in body[1:]:
            places.append(next((n for n in range(places[-1] + 1, len(words)) if words[n].key == key), len(words)))
        if places[-1] == len(words):
            return
        skipped = [(words[a + 1 : b], words[b]) for a, b in pairwise(places) if keys(words[a + 1 : b])]
        holes = [hole for hole, then in skipped if then.lower in PREPOSITIONS]
        others = [hole for hole, then in skipped if then.lower not in PREPOSITIONS]
        if len(holes) <= 1 and all(map(_may_be_left_out, others)):
            found, end = [words[n] for n in places], places[-1] + 1
            yield Match(words[:first], found, words[first:end], holes[0] if holes else [], words[end:])


def _is_modifier(word: Word) -> bool:
    is_structure = (
        word.lower in PREPOSITIONS or CLAUSE_EDGE.fullmatch(word.lower) or word.lower in ("not", "no", "never")
    )
    return not (is_structure or is_past(word.text) or re.fullmatch(rf"[a-z]+s|{HELPER}", word.text))


def _may_be_left_out(hole: list[Word]) -> bool:
    real = [word for word in hole if word.key]
    return (len(real) <= 2 and all(map(_is_modifier, real))) or bool(_ASIDE.fullmatch(spell(hole)))
