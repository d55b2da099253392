"""What the user should be told about a collection, in sentences."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from sdgq.collector.curate import quotas
from sdgq.collector.inputs import RunSet, what_is_missing
from sdgq.collector.rejections import RejectionLog
from sdgq.collector.store import RowRef, RowStore
from sdgq.config.options import DatasetOptions
from sdgq.errors import SdgqError
from sdgq.planning.outdated import why_outdated
from sdgq.records import Quota
from sdgq.row_types import row_type
from sdgq.run_state import StoredRun

_NEARLY_ALL = 0.9


def no_rows(store: RowStore, rejected: RejectionLog, runs: list[StoredRun]) -> SdgqError:
    lines = ["There are no rows, so nothing was written."]
    lines += [f"The run was stopped: {run.progress.stopped}" for run in runs if run.progress.stopped]
    for (stage, reason), count in rejected.reasons.most_common(3):
        sample = next(one for _, one in rejected.examples if (one.stage, one.reason) == (stage, reason))
        row = sample.candidate
        example = " | ".join(" ".join(text.split())[:200] for text in (sample.detail, row.question, row.answer) if text)
        lines.append(f"  {count} at {stage}: {reason}" + (f". For example: {example}" if example else ""))
    lines += [note for run in runs for note in run.progress.notes]
    if any(row_type(ref.type).negatives for ref in store.accepted):
        lines.append("A query needs a second chunk as its negative. Lower --chunk-tokens, or add documents.")
    if any(run.progress.is_out_of_budget for run in runs):
        lines.append("Repeat the command with a larger --budget.")
    elif rejected.codes["curated"]:
        lines.append("Check --exclude, --decontaminate, review.jsonl and the recipe.")
    elif rejected.codes.keys() == {"lost"}:
        lines.append("Remove the cause, then run `sdgq retry`.")
    elif rejected.codes.keys() == {"unanswered"}:
        lines.append("No request got a usable reply. Mend the cause above, or try a larger model.")
        lines.append("To have the same run done again, first remove it with `sdgq rm`.")
    else:
        lines.append("Try a larger model, or look at some candidates with `sdgq preview`.")
    return SdgqError("\n".join(lines))


def shortfalls(rejected: RejectionLog, runs: list[StoredRun], refs: list[RowRef]) -> Iterator[str]:
    for run in (run for run in runs if not run.progress.is_out_of_budget):
        filled = defaultdict(list)
        for quota, members in quotas.members_of(run, refs):
            filled[quota.leaves].append((quota, len(members)))
        short = (own for own in filled.values() if any(count < quota.rows for quota, count in own))
        yield from (_shortfall(rejected, own, len(runs) == 1) for own in short)


def _shortfall(rejected: RejectionLog, filled: list[tuple[Quota, int]], is_one_run: bool) -> str:
    """`filled` has the quotas of the same leaves, each with the rows that it got."""
    leaves, got, wanted = filled[0][0].leaves, Counter[str](), Counter[str]()
    for quota, count in filled:
        got[quota.case] += count
        wanted[quota.case] += quota.rows
    where = ", ".join(leaves[:3]) + (" and others" if len(leaves) > 3 else "")
    said = [f"Only {got.total()} of the {wanted.total()} rows asked for came from {where}."]
    short = [case for case, rows in wanted.items() if got[case] < rows]
    if len(wanted) > 1:
        counts = "; ".join(f"{case} has {got[case]} of {wanted[case]}" for case in short[:3])
        said.append(f"So the mix is not as asked: {counts}{' and so on' * (len(short) > 3)}.")
    reasons = _reasons(rejected, leaves, set(short))
    del reasons[f"collect: {quotas.SURPLUS}"]
    # What a rule rejected, or another run has too, may have been new for the model.
    if is_one_run and reasons["collect: duplicate"] > _NEARLY_ALL * reasons.total():
        said.append("The model has run dry: it only repeats itself. Give it more input, or use a larger model.")
    return " ".join([*said, _causes(reasons)])


def about_runs(rejected: RejectionLog, runs: list[StoredRun], refs: list[RowRef]) -> list[str]:
    warnings = []
    for run in runs:
        progress = run.progress
        if lack := what_is_missing(run):
            rest = why_outdated(progress.run, run.spec)
            warnings.append(f"This is a partial export of run {progress.run}: {lack}. {rest}".rstrip())
        elif progress.stopped and not progress.is_out_of_budget:
            warnings.append(f"Run {progress.run} was stopped early: {progress.stopped}")
        if progress.failed:
            warnings.append(
                f"{progress.failed} of {progress.jobs} jobs failed. `sdgq status` has the causes, "
                f"and `sdgq retry {progress.run}` tries them again."
            )
        if progress.lost_most(run.spec):
            warnings.append(
                f"Run {progress.run} lost most of its rows: {progress.codes['unanswered']} got no usable reply, and "
                f"{progress.rows} were kept. {_causes(_reasons(rejected, (leaf.name for leaf in run.spec.leaves)))}"
            )
        warnings += progress.notes
        warnings += (f"{source.path}: {source.warning}" for source in run.spec.sources if source.warning)
    return list(dict.fromkeys([*warnings, *_barren(rejected, runs, refs), *_versions(runs)]))


def about_split(inputs: RunSet, options: DatasetOptions, refs: list[RowRef]) -> list[str]:
    warnings = []
    if not options.test_size and any(row_type(name).negatives for name in {ref.type for ref in refs}):
        warnings.append("With no --test-size, beir/ has no test queries to score a retriever on.")
    for folder, (size, by) in inputs.splits.items():
        if size > (options.test_size or 0) or by != options.split_by:
            warnings.append(
                f"Test rows of {folder} may now be in the training split. "
                f"To keep them out, give --test-size {size} --split-by {by}."
            )
    return warnings


def _reasons(rejected: RejectionLog, leaves: Iterable[str], cases: Collection[str] | None = None) -> Counter[str]:
    reasons = Counter[str]()
    for (case, reason), count in (item for leaf in leaves for item in rejected.reasons_by_leaf[leaf].items()):
        if cases is None or case in cases:
            reasons[reason] += count
    return reasons


def _causes(reasons: Counter[str]) -> str:
    top = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common(3))
    return f"Top rejections: {top}." if top else "Nothing was rejected: there was no more text, or no job for it."


def _barren(rejected: RejectionLog, runs: list[StoredRun], refs: list[RowRef]) -> list[str]:
    fruitful = {(ref.leaf.name, ref.provenance.source) for ref in refs}
    leaves = {leaf for leaf, _ in fruitful}
    warnings = []
    for run in runs:
        for name in (leaf.name for leaf in run.spec.leaves if leaf.name not in leaves):
            warnings.append(f"{name} gave no rows. {_causes(_reasons(rejected, [name]))}")
        documents = [one for one in run.spec.sources if one.leaf in leaves]
        if barren := [one.path for one in documents if (one.leaf, one.path) not in fruitful]:
            warnings.append(f"These documents gave no rows: {', '.join(barren)}.")
    return warnings


def _versions(runs: list[StoredRun]) -> list[str]:
    versions = defaultdict(set)
    for source in (source for run in runs for source in run.spec.sources):
        versions[source.leaf, source.path].add(source.sha256)
    return [
        f"The runs hold {len(hashes)} versions of {path} ({leaf}), which may disagree. Leave one run out."
        for (leaf, path), hashes in versions.items()
        if len(hashes) > 1
    ]
