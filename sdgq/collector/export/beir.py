"""Queries with their chunks, in the layout that BEIR's and MTEB's loaders read."""

from pathlib import Path

from sdgq.collector.export.formats import write_inert
from sdgq.collector.store import Provenance, RowRef
from sdgq.records import Columns


def write(folder: Path, queries: list[RowRef], chunks: dict[str, Provenance]) -> None:
    queries = list(dict.fromkeys(queries))
    chunks = chunks | {ref.provenance.text_id: ref.provenance for ref in queries}
    corpus = ({"_id": id, "title": provenance.section, "text": provenance.text} for id, provenance in chunks.items())
    write_inert(folder / "corpus.jsonl", corpus)
    write_inert(folder / "queries.jsonl", (_query(ref) for ref in queries))
    (folder / "qrels").mkdir()
    for split in {ref.split for ref in queries}:
        lines = (f"{ref.id}\t{ref.provenance.text_id}\t1\n" for ref in queries if ref.split == split)
        (folder / "qrels" / f"{split}.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(lines))


def _query(ref: RowRef) -> Columns:
    metadata = {name: ref.origin[name] for name in ("source", "section", "evidence")}
    return {"_id": ref.id, "text": ref.row.question, "metadata": metadata}
