"""The figures and the sample of rows behind `report.html`. Its size is bounded, however large the run."""

from collections import Counter, defaultdict
from typing import TypeVar

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sdgq.collector.rejections import RejectionLog
from sdgq.collector.store import Provenance, RowRef, RowStore
from sdgq.records import Columns, Rejection, Row, RunSpec, Sensitive
from sdgq.row_types import type_of
from sdgq.sensitive.masking import Masking
from sdgq.sensitive.summary import sentences

MAX_ROWS, MAX_REJECTIONS, MAX_DOCUMENTS, MAX_CELLS, MAX_CHARACTERS = 3000, 2000, 200, 80, 6000
T = TypeVar("T")


def render(title: str, manifest: Columns, store: RowStore, rejected: RejectionLog, refs: list[RowRef]) -> str:
    distinct = list(dict.fromkeys(refs))
    sample = [(ref, ref.row) for ref in _spread(distinct, MAX_ROWS)]
    contexts: dict[str, int] = {}
    items = [_item(one.provenance, row, contexts, "test" if one.is_test else "train") for one, row in sample]
    items += [_rejected(provenance, one, contexts) for provenance, one in _spread(rejected.examples, MAX_REJECTIONS)]
    templates = Environment(loader=PackageLoader(__package__), undefined=StrictUndefined, autoescape=True)
    templates.filters["n"] = "{:,}".format
    return templates.get_template("report.html").render(
        manifest,
        title=title,
        funnel=_funnel(manifest, len(store.accepted), rejected, len(distinct)),
        sensitive=_sensitive(manifest),
        coverage=_coverage(store, distinct),
        lengths={
            "Questions": _histogram([len(row.question) for _, row in sample if row.question]),
            "Answers": _histogram([len(row.answer) for _, row in sample if row.answer]),
        },
        sampled=len(items) < len(distinct) + rejected.reasons.total(),
        data={"items": items, "contexts": list(contexts)},
    )


def _sensitive(manifest: Columns) -> list[str]:
    found = manifest["sensitive"][:MAX_DOCUMENTS]
    return [line for one in found for line in sentences([Sensitive(**one)], one["redacted"])]


def _spread(items: list[T], most: int) -> list[T]:
    return items if len(items) <= most else [items[i * len(items) // most] for i in range(most)]


def _funnel(manifest: Columns, accepted: int, rejected: RejectionLog, rows: int) -> dict[str, int]:
    checked_out = rejected.codes.total() - rejected.codes["curated"] - rejected.codes["lost"]
    spans = sum(source["spans"] for source in manifest["inputs"])
    source = {"Spans in the documents": spans} if spans else {}
    if asked := manifest["counts"]["facts_asked"]:
        source |= {"Facts in them": manifest["counts"]["facts"], "Facts asked": asked}
    return source | {
        "Candidates": accepted + checked_out,
        "Passed the checks": accepted,
        "Distinct rows in the dataset": rows,
    }


def _coverage(store: RowStore, refs: list[RowRef]) -> list[Columns]:
    """The rows from each stretch of each document, the least covered documents first."""
    rows = Counter((ref.leaf.name, ref.provenance.source, ref.provenance.text_id) for ref in refs)
    documents: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    facts, asked = Counter[tuple[str, str]](), defaultdict[tuple[str, str], set[int]](set)
    for ref in (ref for ref in refs if ref.facts):
        asked[ref.leaf.name, ref.provenance.source].update(ref.facts)
    for provenance in store.provenances:
        if provenance.source and provenance.text_id:
            facts[provenance.leaf.name, provenance.source] += provenance.facts
            documents[provenance.leaf.name, provenance.source][provenance.text_id] = provenance.section
    coverage: list[Columns] = []
    for (leaf, source), chunks in documents.items():
        counts, sections = [rows[leaf, source, chunk] for chunk in chunks], list(chunks.values())
        step = -(-len(counts) // MAX_CELLS)
        cells = [(sections[i], sum(counts[i : i + step])) for i in range(0, len(counts), step)]
        share = (len(asked[leaf, source]), facts[leaf, source], "facts") if asked and facts[leaf, source] else None
        covered, whole, what = share or (sum(map(bool, counts)), len(counts), "chunks")
        coverage.append({"leaf": leaf, "source": source, "cells": cells, "covered": covered, "of": whole, "what": what})
    return sorted(coverage, key=lambda one: one["covered"] / one["of"])[:MAX_DOCUMENTS]


def _histogram(lengths: list[int]) -> Columns | None:
    if not lengths:
        return None
    counts, _ = np.histogram(lengths, bins=24, range=(0, max(lengths)))
    return {"counts": counts.tolist(), "median": int(np.median(lengths)), "longest": max(lengths)}


def _item(provenance: Provenance, row: Row, contexts: dict[str, int], status: str) -> Columns:
    question, answer = type_of(row).shown(_masked_again(row, provenance.run.spec))
    context = provenance.context_of(row)
    start, end = row.evidence or (0, 0)
    offset = 0 if end <= MAX_CHARACTERS else max(start - MAX_CHARACTERS // 2, 0)
    return {
        "status": status,
        "id": type_of(row).id(row),
        "span": row.span_id,
        "question": question[:MAX_CHARACTERS],
        "answer": answer[:MAX_CHARACTERS],
        "where": " · ".join(filter(None, (provenance.leaf.name, provenance.source, provenance.section))),
        "scores": row.scores,
        "context": contexts.setdefault(context[offset : offset + MAX_CHARACTERS], len(contexts)),
        "evidence": (start - offset, end - offset),
    }


def _masked_again(row: Row, spec: RunSpec) -> Row:
    """A table's own cells go back into the data, but a report is passed around."""
    has_secrets = any(one.credentials for one in spec.sensitive)
    if not (type_of(row).keeps_input and (has_secrets or spec.redact)):
        return row
    return row.model_copy(update={"columns": Masking(not has_secrets, spec.redact).apply(row.columns)[0]})


def _rejected(provenance: Provenance, rejection: Rejection, contexts: dict[str, int]) -> Columns:
    why = {"reason": f"{rejection.stage}: {rejection.reason}", "detail": rejection.detail[:MAX_CHARACTERS]}
    return _item(provenance, rejection.candidate, contexts, "rejected") | why
