"""From runs to a dataset: gather, deduplicate, curate, split, mix and write, in that order."""

import glob
import itertools
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING

from sdgq.collector import advice, archive, changes, copies, exam, origin, verdicts
from sdgq.collector.curate import chain, conflicts, excluded, negatives, recipe, split, unwanted
from sdgq.collector.curate.contamination import EvaluationSet
from sdgq.collector.curate.mix import mix
from sdgq.collector.curate.passages import passages_for
from sdgq.collector.curate.step import Curation
from sdgq.collector.export import beir, card, files, folder, hub, index, manifest, mcq, one_file, report
from sdgq.collector.external import open_external
from sdgq.collector.failed_rows import FailedRows
from sdgq.collector.inputs import RunSet, locate, open_inputs
from sdgq.collector.origin import Origin
from sdgq.collector.rejections import RejectionLog
from sdgq.collector.store import RowRef, RowStore, Spool
from sdgq.config.options import JSONL_FORMATS, DatasetOptions
from sdgq.errors import InputError, SdgqError
from sdgq.files.text import printable
from sdgq.records import Columns, Usage
from sdgq.row_types import row_type
from sdgq.row_types.paraphrases import Embed, Vectors
from sdgq.run_state import StoredRun

if TYPE_CHECKING:
    from datasets import DatasetDict

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    output: Path
    rows: dict[str, int]
    """By split."""
    rejected: int
    failed_jobs: int
    warnings: list[str]
    is_incomplete: bool
    """Jobs or a table's rows failed, or most requests got no usable reply."""
    endpoint_usage: Usage
    conflicts: list[str]
    """Lines that name those which were held out."""
    share_done: float
    changes: list[str]
    """Lines on what differs from the output that it replaced."""

    def closing_lines(self) -> list[str]:
        spent = (
            f"The budget is spent, with {int(100 * self.share_done)}% of the run done. A larger one goes on from here."
        )
        return self.changes + [spent] * (self.share_done < 1)


def check_output(options: DatasetOptions, reads: Iterable[str] = ()) -> None:
    """Raises now what `collect` would raise about the output and the options after a long run.

    `reads` are the paths that the run reads.
    """
    _check_destination(options, reads)
    if options.exclude:
        unwanted.read_ids(options.exclude)
    if options.decontaminate:
        EvaluationSet(options.decontaminate)
    for name in _recipe_paths(options):
        if folder.read_manifest(Path(name)) is None:
            open_external(name)
    if glob.has_magic(str((output := options.output).resolve())) and not one_file.is_named(output):
        remedy = "Choose a path without [, ], * and ?, or move the folder afterwards."
        log.warning("datasets.load_dataset will read %s as a pattern, and fail. %s", output.resolve(), remedy)


def check_replaceable(new: Origin, options: DatasetOptions) -> None:
    output = options.output
    if not options.overwrite:
        origin.check(output, one_file.made_from(output) if one_file.is_named(output) else origin.of_folder(output), new)


def collect(
    runs: Sequence[StoredRun | Path],
    options: DatasetOptions,
    open_run: Callable[[str], StoredRun],
    embed: Callable[[str, Sequence[str]], Vectors] | None = None,
) -> Summary:
    """A path in `runs` is an earlier output. `open_run` is called for each run that the recipe names.

    `embed` takes the name of the embedding model, and texts.
    """
    _check_destination(options)
    output = options.output
    final, is_file = output.resolve(), one_file.is_named(output)
    with one_file.scratch_beside(final) if is_file else folder.replacing(final, options.overwrite) as draft:
        inputs = open_inputs(runs, options, open_run)
        check_replaceable(inputs.origin, options)
        _check_not_fuller(inputs, options)
        options = inputs.inherit(one_file.options_for(options) if is_file else _with_mcq_split(inputs, options))
        model = options.embedding_model
        summary, configurations, hub_card = _write(
            draft, inputs, options, partial(embed, model) if embed and model else None
        )
        if is_file:
            check_replaceable(inputs.origin, options)  # It may have been written meanwhile.
            _check_file_not_fuller(summary, options)
            one_file.move_out(draft, configurations, output, inputs.origin)
            return _train_only(summary)
    summary.warnings.extend(exam.carry_over(final, inputs.folders))
    if options.push_to_hub:
        hub.push(final, hub_card, configurations, options)
    return summary


def _check_not_fuller(inputs: RunSet, options: DatasetOptions) -> None:
    """The folder may be the only copy of what was paid for. Rows count as they were before any review."""
    before, runs = archive.progress_in(options.output), inputs.runs.values()
    if options.overwrite or sum(run.progress.rows for run in runs) >= sum(one.rows for one in before):
        return
    for run in runs:
        if run.progress.is_out_of_budget and run.progress not in before:
            raise _is_fuller(options.output, run.progress.share_done(run.spec))


def _check_file_not_fuller(summary: Summary, options: DatasetOptions) -> None:
    output = options.output
    if summary.share_done < 1 and not options.overwrite and one_file.count_rows(output) > summary.rows["train"]:
        raise _is_fuller(output, summary.share_done)


def _is_fuller(output: Path, share_done: float) -> InputError:
    spent = f"has more rows than the budget gave, with {int(100 * share_done)}% of the run done, so it is as it was."
    return InputError.at(output, f"{spent} Go on with a larger --budget, give -o another name, or add --overwrite.")


def _with_mcq_split(inputs: RunSet, options: DatasetOptions) -> DatasetOptions:
    """Multiple-choice questions come from the test split alone, so a run that has them gets one.

    An output folder, and a run of an earlier release, keep the training rows that they gave before.
    """
    new = (run for run in inputs.runs.values() if run.spec.format >= mcq.SPLIT_SINCE and not inputs.folders)
    if options.test_size is None and mcq.is_wanted(new):
        log.info("Some rows are held out for the multiple-choice questions. --test-size sets their share.")
        return replace(options, test_size=mcq.TEST_SIZE)
    return options


def _write(
    draft: Path, inputs: RunSet, options: DatasetOptions, embed: Embed | None
) -> tuple[Summary, list[files.Configuration], str]:
    """Fills the draft. The text is the card for an upload."""
    final = options.output.resolve()
    with TemporaryFile(dir=draft) as file, (draft / "rejected.jsonl").open("wb") as rejected_file:
        curation = _curation(Spool(file), inputs, options, embed)
        store, rejected = curation.store, RejectionLog(rejected_file, curation.store.spool)
        has_failed_rows = _gather(inputs, curation, rejected, draft)
        rows = _choose(inputs, curation, rejected)
        passages = passages_for(store, rows, inputs.removed, options.split_by)
        configurations = files.write(draft, final, rows + passages, options)
        if queries := [ref for ref in rows if row_type(ref.type).negatives]:
            beir.write(draft / "beir", queries, negatives.chunks_of(store, inputs.removed))
        inputs.save(draft, final)
        index.write(draft, store, rejected, rows)
        curation.warnings += (warning for one in configurations for warning in one.warnings)
        facts = manifest.describe(inputs, rows, rejected, curation)
        changed = changes.record(draft, final, facts, rows)
        title = next(iter(inputs.runs.values())).spec.name or printable(final.name)
        (draft / "report.html").write_text(report.render(title, facts, store, rejected, rows), encoding="utf-8")
    (draft / "README.md").write_text(_card(draft, title, facts, configurations), encoding="utf-8")
    folder.write_manifest(draft, facts)
    hub_card = _card(draft, title, facts, hub.to_upload(configurations, options)) if options.push_to_hub else ""
    return _summary(options.output, facts, inputs, has_failed_rows, changed), configurations, hub_card


def _curation(spool: Spool, inputs: RunSet, options: DatasetOptions, embed: Embed | None) -> Curation:
    """Also cuts the excluded spans out of the runs."""
    final, listed = options.output.resolve(), unwanted.read_ids(options.exclude) if options.exclude else {}
    given = inputs.inherited_verdicts(final) + verdicts.read(final / verdicts.FILE)
    inputs.follow_old_ids(final, {*listed, *(verdict.id for verdict in given)})
    listed = {inputs.renamed.get(id, id): line for id, line in listed.items()}
    inputs.runs = excluded.without_spans(inputs.runs, set(listed), inputs.removed)
    latest = verdicts.latest(given, inputs.renamed)
    store = RowStore(spool, verdicts.kept_ids(latest))
    return Curation(store, options, latest, listed, inputs.removed, inputs.paraphrases, embed)


def _gather(inputs: RunSet, curation: Curation, rejected: RejectionLog, draft: Path) -> bool:
    """Fills the store, and says whether rows of a table failed."""
    for number, run in enumerate(inputs.runs.values()):
        leaves, failed = {leaf.name: leaf for leaf in run.spec.leaves}, FailedRows(run)
        with closing(archive.recorded(run, draft, number)) as outcomes:
            for outcome in copies.numbered(outcomes):
                provenance, rejections = curation.store.add(run, leaves[outcome.unit.leaf], outcome)
                provenance.facts = manifest.count_facts(outcome) if provenance.spans else 0
                for rejection in rejections:
                    rejected.add(provenance, rejection)
                failed.add(outcome)
        own = (rejection for provenance, rejection in rejected.rescuable() if provenance.run is run)
        failed.forget_reviewed(itertools.chain(own, curation.store.rescued.values()), curation.verdicts)
        curation.warnings += failed.warnings()
    return bool(curation.warnings)


def _choose(inputs: RunSet, curation: Curation, rejected: RejectionLog) -> list[RowRef]:
    """The rows as they will be written, each with its split."""
    runs, warnings = list(inputs.runs.values()), curation.warnings
    rows, dropped = chain.curate(curation.store.accepted, curation)
    rejected.add_dropped(dropped)
    warnings += [*advice.shortfalls(rejected, runs, rows), *advice.about_runs(rejected, runs, rows)]
    test_size = split.hold_out(rows, curation.options, curation.embed)
    options = curation.options = replace(curation.options, test_size=test_size)
    if inputs.recipe:
        rows, dropped = mix(rows, curation, inputs.recipe, inputs.part_runs)
        rejected.add_dropped(dropped)
    if not rows:
        raise advice.no_rows(curation.store, rejected, runs)
    if all(ref.is_test for ref in rows):
        raise SdgqError("Every row fell on the test side. Lower --test-size, or choose another --split-by.")
    if options.format == "mlx":
        warnings += split.set_validation_aside(rows)
    warnings += split.missed(rows, options, curation.embed) + advice.about_split(inputs, options, rows)
    return rows


def _card(draft: Path, title: str, facts: Columns, configurations: list[files.Configuration]) -> str:
    checksum = folder.checksum(draft, [path for one in configurations for path in one.files.values()])
    return card.render(title, facts, configurations, checksum)


def _summary(output: Path, facts: Columns, inputs: RunSet, has_failed_rows: bool, changed: list[str]) -> Summary:
    counts, runs = facts["counts"], inputs.runs.values()
    is_incomplete = has_failed_rows or any(run.progress.failed or run.progress.lost_most(run.spec) for run in runs)
    paid = sum((run.progress.usage for run in runs if any(m.is_endpoint for m in run.progress.models)), Usage())
    counted = (counts["splits"], counts["rejected"], counts["failed_jobs"])
    held_out = conflicts.summary(facts["conflicts"])
    return Summary(output, *counted, facts["warnings"], is_incomplete, paid, held_out, facts["share_done"], changed)


def _train_only(summary: Summary) -> Summary:
    """One file has no place for the test rows that it inherits, and they must not be trained on."""
    if "test" not in summary.rows:
        return summary
    said = f"The test split ({summary.rows['test']} of the rows) is left out. --test-size 0 makes it training rows."
    return replace(summary, rows={"train": summary.rows["train"]}, warnings=[*summary.warnings, said])


def load(output: Path) -> "DatasetDict":
    import datasets

    if output.is_file():
        kind = output.suffix.lower().lstrip(".").replace("jsonl", "json")
        options = card.CSV_OPTIONS if kind == "csv" else {}
        return datasets.load_dataset(kind, data_files=glob.escape(str(output.resolve())), **options)
    if not glob.has_magic(path := str(output.resolve())):
        return datasets.load_dataset(path)
    with tempfile.TemporaryDirectory() as plain:  # `datasets` takes the rows into its cache, and needs no copy later.
        return datasets.load_dataset(shutil.copytree(path, f"{plain}/dataset"))


def _check_together(options: DatasetOptions) -> None:
    problems = []
    if options.format in JSONL_FORMATS and options.extension != "jsonl":
        problems.append(f"--format {options.format} is always JSONL. Leave out --file-type.")
    if not 0 <= (options.test_size or 0) < 1:
        problems.append(f"--test-size is {options.test_size}. Give a share below 1, such as 0.1 for a tenth.")
    for flag, is_given in (("--public", options.public), ("--push-text", options.push_text)):
        if is_given and not options.push_to_hub:
            problems.append(f"{flag} applies to an upload. Add --push-to-hub REPO, or leave it out.")
    if problems:
        raise InputError(*problems)


def _check_destination(options: DatasetOptions, reads: Iterable[str] = ()) -> None:
    output, final = options.output, options.output.resolve()
    # A recipe may draw on the folder that it is written to, since that keeps its own copy of the rows.
    mixed = (name for name in _recipe_paths(options) if not final.is_dir())
    own = (*reads, *mixed, options.exclude, options.decontaminate, options.recipe)
    if final.exists() and final in {Path(path).resolve() for path in own if path}:
        raise InputError.at(output, "is this run's own input. Give -o another name.")
    if one_file.is_named(output):
        _check_together(one_file.options_for(options))
        folder.check_writable(final.parent, output)
        if not options.overwrite:
            one_file.made_from(output)
        return
    _check_together(options)
    folder.check(final, options.overwrite)
    verdicts.read(output / verdicts.FILE)
    if options.push_to_hub:
        hub.check(options.push_to_hub)


def _recipe_paths(options: DatasetOptions) -> list[str]:
    path = options.recipe
    return [locate(part, path) for part in recipe.read(path).parts if part.path] if path else []
