"""Hard negatives: for each query, the chunks that look most like an answer to it and hold none."""

from collections.abc import Iterator
from itertools import chain, islice

from sdgq.collector.curate.drop import without
from sdgq.collector.pool import Entry, Place, Pool
from sdgq.records import Row
from sdgq.samples import row_type
from sdgq.samples.retrieval import NEGATIVES
from sdgq.text.language import Language, detect
from sdgq.text.search import Corpus
from sdgq.text.words import content

_CANDIDATES = 30
_SAME_STATEMENT = 0.8


def chunks_of(pool: Pool, removed: set[str]) -> dict[str, Place]:
    """By the ids of their texts. One that was excluded must not come back as a negative."""
    gone = {passage.place.text_id for passage in pool.passages if passage.id in removed}
    return {place.text_id: place for place in pool.places if place.text_id and place.text_id not in gone}


def add_negatives(pool: Pool, entries: list[Entry], removed: set[str]) -> tuple[list[Entry], list[str]]:
    queries = [entry for entry in entries if row_type(entry.type).negatives]
    if not queries:
        return entries, []
    texts = [pool.context(place, Row()) for place in chunks_of(pool, removed).values()]
    wanted, found = max(row_type(entry.type).negatives for entry in queries), {}
    for (entry, row), near in zip(pool.rows(queries), _nearest(pool, queries, texts), strict=True):
        own = pool.context(entry.place, row)
        others = (n for n in chain(near, (n for n in range(len(texts)) if n not in near)) if texts[n] != own)
        language, evidence = detect(own), own[slice(*row.evidence or (0, 0))]
        found[entry] = list(islice((n for n in others if not _answers(texts[n], row, evidence, language)), wanted))
    # Every row needs as many, so the few queries that nearly every chunk answers are not to set the number.
    counts = sorted(map(len, found.values()))
    width = max(1, counts[len(counts) // 10])
    lacking = [entry for entry in queries if len(found[entry]) < width]
    pool.drop(lacking, "collect", "too few chunks that do not answer it")
    for entry, row in pool.rows(without(queries, lacking)):
        pool.replace(entry, row.model_copy(update={"columns": {NEGATIVES: [texts[n] for n in found[entry][:width]]}}))
    warning = (
        f"Each query has {width} of {wanted} negatives, for want of chunks. Lower --chunk-tokens, or add documents."
    )
    return without(entries, lacking), [warning] * (width < wanted)


def _nearest(pool: Pool, queries: list[Entry], texts: list[str]) -> Iterator[list[int]]:
    questions = [row.question for _, row in pool.rows(queries)]
    if pool.embed and texts:
        from usearch.index import search

        vectors, most = pool.embed(texts), min(_CANDIDATES, len(texts))
        return (search(vectors, query, most, "cos", exact=True).keys.tolist() for query in pool.embed(questions))
    corpus = Corpus((text, detect(text)) for text in texts)
    languages = (detect(pool.context(entry.place, Row())) for entry in queries)
    return (corpus.search(*query, _CANDIDATES) for query in zip(questions, languages, strict=True))


def _answers(text: str, row: Row, evidence: str, language: Language) -> bool:
    """It has the short answer and a word of the question, or nearly all the words of the evidence."""
    stems, short = content(text, language), content(row.columns.get("short_answer") or "", language)
    stated, has = set(content(evidence, language)), set(stems)
    has_short = (
        short and f" {' '.join(short)} " in f" {' '.join(stems)} " and has & set(content(row.question, language))
    )
    lines = (set(content(line, language)) for line in text.splitlines())
    return bool(has_short) or any(
        len(stated & line) >= _SAME_STATEMENT * len(stated) > 0 for line in chain(lines, [has] * ("\n" in evidence))
    )
