"""Hard negatives: for each query, the chunks that look most like an answer to it and hold none."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain, islice

from sdgq.collector.curate.step import Curation, Dropped, Sorted, without
from sdgq.collector.store import Provenance, RowRef, RowStore
from sdgq.records import Row
from sdgq.row_types import row_type
from sdgq.row_types.paraphrases import Embed
from sdgq.row_types.retrieval import NEGATIVES
from sdgq.text.language import Language, detect
from sdgq.text.search import Corpus
from sdgq.text.words import content, names, numbers, words

_CANDIDATES = 30
_MOST_MATCHES = 2000
"""A query is searched by its rarest words, up to so many matches, so that its cost does not grow with the corpus."""
_SAME_STATEMENT = 0.8
_LACKING = "too few chunks that do not answer it"


def chunks_of(store: RowStore, removed: set[str]) -> dict[str, Provenance]:
    """By the ids of their texts. One that was left out must not come back as a negative."""
    gone = store.chunks_in(removed)
    return {
        provenance.text_id: provenance
        for provenance in store.provenances
        if provenance.text_id and provenance.text_id not in gone
    }


def add(refs: list[RowRef], curation: Curation) -> Sorted:
    queries = [ref for ref in refs if row_type(ref.type).negatives]
    if not queries:
        return refs, []
    chunks = chunks_of(curation.store, curation.removed)
    position, provenances = {id: n for n, id in enumerate(chunks)}, list(chunks.values())
    texts = [provenance.text for provenance in provenances]
    wanted, found = max(row_type(ref.type).negatives for ref in queries), {}
    for ref, near in zip(queries, _nearest(queries, texts, curation.embed), strict=True):
        own, at = ref.context, position.get(ref.provenance.text_id, 0)
        # Sections that look alike mostly stand together.
        around = (n for step in range(_CANDIDATES) for n in (at + step, at - step) if 0 <= n < len(texts))
        others = (n for n in dict.fromkeys(chain(near, around)) if texts[n] != own)
        query = _Query.of(ref.row, own, ref.provenance.section)
        found[ref] = list(
            islice((n for n in others if not query.is_answered(texts[n], provenances[n].section)), wanted)
        )
    # Every row needs as many, so the few queries that nearly every chunk answers are not to set the number.
    counts = sorted(map(len, found.values()))
    width = max(1, counts[len(counts) // 10])
    queries, lacking = without(queries, (Dropped(one, _LACKING) for one in queries if len(found[one]) < width))
    for ref in queries:
        ref.update(ref.row.model_copy(update={"columns": {NEGATIVES: [texts[n] for n in found[ref][:width]]}}))
    if width < wanted:
        remedy = "Lower --chunk-tokens, or add documents."
        curation.warnings.append(f"Each query has {width} of {wanted} negatives, for want of chunks. {remedy}")
    return without(refs, lacking)


def _nearest(queries: list[RowRef], texts: list[str], embed: Embed | None) -> Iterator[list[int]]:
    questions = [ref.row.question for ref in queries]
    if embed and texts:
        from usearch.index import search

        vectors, most = embed(texts), min(_CANDIDATES, len(texts))
        return (search(vectors, query, most, "cos", exact=True).keys.tolist() for query in embed(questions))
    corpus = Corpus((text, _language(text)) for text in texts)
    matches = Counter(stem for text in texts for stem in set(content(text, _language(text))))
    languages = (_language(ref.provenance.text) for ref in queries)
    return (
        corpus.search(_rarest(question, language, matches, len(texts)), language, _CANDIDATES)
        for question, language in zip(questions, languages, strict=True)
    )


def _rarest(question: str, language: Language, matches: Counter[str], chunks: int) -> str:
    """BM25 gives no weight to a word that most chunks have."""
    counts = {word: sum(matches[stem] for stem in content(word, language)) for word in words(question)}
    telling = sorted((word for word in counts if counts[word] <= max(chunks / 2, _CANDIDATES)), key=counts.__getitem__)
    totals = accumulate(counts[word] for word in telling)
    return " ".join(word for word, total in zip(telling, totals, strict=True) if total <= _MOST_MATCHES)


_language = lru_cache(maxsize=1024)(detect)


@dataclass(frozen=True)
class _Query:
    """A row, as stems."""

    language: Language
    asked: set[str]
    subject: set[str]
    """The question's names and numbers, and its words from the headings: what tells it from its look-alikes."""
    values: set[str]
    """The evidence's names and numbers."""
    frame: set[str]
    """The rest of the evidence."""
    short: list[str]
    is_one_line: bool

    @classmethod
    def of(cls, row: Row, chunk: str, section: str) -> "_Query":
        language, evidence = _language(chunk), chunk[slice(*row.evidence or (0, 0))]
        asked, stated, headings = (set(content(text, language)) for text in (row.question, evidence, section))
        named, values = (names(text, language) | numbers(text, language) for text in (row.question, evidence))
        subject = asked & (headings | (named & set(content(chunk, language))))
        frame, short = stated - subject - values, content(row.columns.get("short_answer") or "", language)
        return cls(language, asked, subject, values & stated, frame or stated, short, "\n" not in evidence)

    def is_answered(self, chunk: str, section: str) -> bool:
        """One that says the same of another subject, or with other values, is the best negative of all."""
        lines = [content(line, self.language) for line in chunk.splitlines()]
        stems = list(chain.from_iterable(lines))
        has = {*stems, *content(section, self.language)}
        passages = lines if self.is_one_line else [stems]
        looks_alike = any(len(self.frame & set(one)) >= _SAME_STATEMENT * len(self.frame) > 0 for one in passages)
        if looks_alike and not self.subject <= has:
            return False
        has_short = self.short and f" {' '.join(self.short)} " in f" {' '.join(stems)} " and has & self.asked
        return bool(has_short) or (looks_alike and self.values <= has)
