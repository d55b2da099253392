"""Finds the rows and chunks that would show a student its evaluation set."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from sdgq.collector.store import Provenance, RowRef
from sdgq.errors import InputError
from sdgq.files.tables import open_table
from sdgq.files.text import read_text
from sdgq.row_types.base import strings
from sdgq.row_types.paraphrases import Embed, find_asked
from sdgq.text.words import words


class EvaluationSet:
    """Finds rows that have 13 words in a row, or the whole of a shorter text, in common with a file."""

    LONG, SHORT = 13, 6

    def __init__(self, path: Path) -> None:
        self.phrases: dict[int, set[int]] = {}
        self.short: set[tuple[str, ...]] = set()
        plain = path.suffix.lower() in (".txt", ".md")
        # A list of questions with commas in them looks like a table under a title, so it is read in both ways.
        tables = (open_table(str(path), fits).rows() for fits in (lambda names: len(names) == 1, lambda names: False))
        records = read_text(path).split("\n") if plain else chain.from_iterable(tables)
        self.texts = list(dict.fromkeys(text for record in records for text in strings(record)))
        for text in filter(None, map(words, self.texts)):
            size = min(len(text), self.LONG)
            if size < self.SHORT:
                self.short.add(tuple(text))
            else:
                self.phrases.setdefault(size, set()).update(_phrases(text, size))
        if not self.phrases and not self.short:
            raise InputError.at(path, "has no text. Give --decontaminate a file of evaluation questions.")

    def rows(self, refs: list[RowRef], embed: Embed | None) -> set[str]:
        """The ids of the rows that overlap it in any turn."""
        return {ref.id for ref in refs if self._overlaps(ref)} | self._paraphrased(refs, embed)

    def chunks(self, provenances: list[Provenance]) -> set[str]:
        """The ids of the chunks that overlap it."""
        places = {provenance.chunk_id: provenance for provenance in provenances if provenance.text_id}
        return {id for id, provenance in places.items() if self._shares_phrase([provenance.text])}

    def _overlaps(self, ref: RowRef) -> bool:
        row, asked = ref.row, ref.questions
        # A word or two, such as a label or "yes", is no sign of a leak.
        if any(len(text) > 2 and tuple(text) in self.short for text in map(words, asked)):
            return True
        told = [row.answer, *(pair.answer for pair in row.follow_ups)]
        told += strings(row.columns.get("messages" if ref.spec.outside else "rejected"))
        told += [row.context or ""] if ref.leaf.kind == "grounded_skill" else []
        return self._shares_phrase([*asked, *told])

    def _shares_phrase(self, texts: Iterable[str]) -> bool:
        return any(
            not known.isdisjoint(_phrases(text, size))
            for text in map(words, texts)
            for size, known in self.phrases.items()
        )

    def _paraphrased(self, refs: list[RowRef], embed: Embed | None) -> set[str]:
        if embed is None:
            return set()
        asking = (ref for ref in refs if ref.row.question)
        asked = [(ref.id, question) for ref in asking for question in ref.questions]
        texts = [text for text in self.texts if len(words(text)) > 2]
        return {asked[n][0] for n in find_asked([question for _, question in asked], texts, embed)}


def _phrases(text: list[str], size: int) -> Iterator[int]:
    return (hash(tuple(text[start : start + size])) for start in range(len(text) - size + 1))
