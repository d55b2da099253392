"""Which jobs a run still needs, so that its quotas are met by the rows that curation keeps."""

from collections.abc import Collection, Iterator, Mapping
from io import BytesIO

from sdgq.collector.curate import chain, excluded
from sdgq.collector.curate.step import Curation
from sdgq.collector.curate.unwanted import read_ids
from sdgq.collector.store import RowStore, Spool
from sdgq.collector.verdicts import Verdict, kept_ids
from sdgq.config.options import DatasetOptions
from sdgq.hashing import digest
from sdgq.pipeline.model import Pipeline
from sdgq.planning.estimate import summarize
from sdgq.planning.rounds import History, PlannedJob, next_round
from sdgq.records import ChunkInput, as_chunk
from sdgq.run_state import Outcome, StoredRun


def top_up(
    run: StoredRun, pipelines: Mapping[str, Pipeline], options: DatasetOptions, verdicts: dict[str, Verdict]
) -> list[PlannedJob]:
    """Empty when it has enough, or no more would help."""
    spec, history, summaries = run.spec, History(), []
    listed = read_ids(options.exclude) if options.exclude else {}
    store = RowStore(Spool(BytesIO()), kept_ids(verdicts))
    curation = Curation(store, options, verdicts, listed)

    def noted() -> Iterator[Outcome]:
        for index, outcome in enumerate(run.outcomes()):
            unit, pipeline = outcome.unit, pipelines[spec.leaf(outcome.unit.leaf).kind]
            summaries.append(summarize(index, unit, pipeline, spec.questions_per_span))
            history.add_attempts(index, outcome.attempts)
            history.closed |= {(index, part) for part in _excluded_spans(as_chunk(unit), listed)}
            yield outcome

    for outcome in map(excluded.cutter([run], set(listed), curation.removed), noted()):
        store.add(run, spec.leaf(outcome.unit.leaf), outcome)
    kept, dropped = chain.curate(store.accepted, curation, chain.FILTERS)
    # The teacher is also told of the questions that the user did not want, or it would ask them again.
    refused = [one.ref for one in dropped if one.is_final or one.ref.id in verdicts]
    history.add_rows([ref.row for ref in kept], [ref.row for ref in refused])
    return next_round(summaries, spec.quotas, spec.seed, history)


def _excluded_spans(chunk: ChunkInput, listed: Collection[str]) -> list[int]:
    return [n for n, span in enumerate(chunk.spans) if listed and digest(chunk.text[span.start : span.end]) in listed]
