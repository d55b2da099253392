"""Finding texts by their words, with the BM25 of SQLite's full-text index."""

import sqlite3
from collections.abc import Iterable

from sdgq.text.language import Language
from sdgq.text.words import content


class Corpus:
    """Texts are known by their positions. Words are stemmed here, since SQLite stems only English."""

    def __init__(self, texts: Iterable[tuple[str, Language]]) -> None:
        # With no name, it is a temporary file that stays in memory while it is small.
        self._index = sqlite3.connect("", check_same_thread=False)
        self._index.execute(
            """CREATE VIRTUAL TABLE texts USING fts5(stems, text UNINDEXED, tokenize="ascii tokenchars '.'")"""
        )
        rows = ((n, " ".join(content(text, language)), text) for n, (text, language) in enumerate(texts))
        self._index.executemany("INSERT INTO texts (rowid, stems, text) VALUES (?, ?, ?)", rows)

    def search(self, query: str, language: Language, most: int) -> list[int]:
        """The best first."""
        terms = " OR ".join(f'"{stem}"' for stem in dict.fromkeys(content(query, language)))
        select = "SELECT rowid FROM texts WHERE stems MATCH ? ORDER BY rank, rowid LIMIT ?"
        return [n for (n,) in self._index.execute(select, (terms, most))] if terms else []

    def has(self, stem: str) -> bool:
        return bool(self._index.execute("SELECT 1 FROM texts WHERE stems MATCH ? LIMIT 1", (f'"{stem}"',)).fetchone())

    def __getitem__(self, position: int) -> str:
        return str(self._index.execute("SELECT text FROM texts WHERE rowid = ?", (position,)).fetchone()[0])

    def __del__(self) -> None:
        self._index.close()
