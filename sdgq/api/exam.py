"""Writing an output folder's exam, from the sections that the folder keeps."""

import logging
from collections.abc import Sequence
from pathlib import Path

from sdgq.api.model_runs import ModelRuns
from sdgq.api.specs import Plan
from sdgq.collector import archive, exam
from sdgq.collector.export import one_file
from sdgq.collector.export.folder import check_writable, explained
from sdgq.errors import InputError, SdgqError, counted
from sdgq.hashing import seed_from
from sdgq.paths import BUILT_IN
from sdgq.pipeline.load import PipelineFile
from sdgq.planning.shares import for_each_case
from sdgq.records import ChunkInput, Leaf, Quota, Row, RunSpec, Style, as_chunk
from sdgq.row_types.duplicates import find_repeats
from sdgq.run_state import Outcome

log = logging.getLogger(__name__)


def check(output: Path, specs: Sequence[RunSpec]) -> None:
    """Raises now what would be raised after a long run. `specs` are those of the output's runs."""
    if one_file.is_named(output):
        raise InputError.at(output, "is one file, and --exam needs a second. Give -o a folder.")
    if not any(map(exam.has_spans, specs)):
        remedy = "Make the rows with a pipeline such as grounded, or score with a file of your own questions."
        raise InputError(f"--exam needs documents that were cut into spans. {remedy}")
    check_writable(output, output)
    exam.read(output)


def write(folder: Path, size: int, writer: ModelRuns) -> None:
    """An exam of that size on the same documents is kept, with any corrections, so that scores can be compared."""
    runs = [run for run in archive.read(folder)[0] if exam.has_spans(run.spec)]
    sections = exam.sections_of(runs)
    basis = {"size": size, "documents": exam.hash_of(sections)}
    if (earlier := exam.read(folder)) and all(one.model_dump(include=set(basis)) == basis for one in earlier):
        return
    log.info("%s writes the exam.", writer.identity.name)
    plan = _plan([run.spec for run in runs], sections, size, writer.settings.deterministic)
    outcomes, progress = writer.run(plan)
    entries = [_entry(*one).model_copy(update=basis) for quota in plan.spec.quotas for one in _first(outcomes, quota)]
    if not (count := sum(one.covered for one in entries)):
        raise SdgqError(f"{writer.identity.name} wrote no question for the exam: {'; '.join([*progress.rejected][:3])}")
    with explained(folder):
        exam.write(folder, entries)
    written = f"{counted(count, 'question')}, and {len(entries) - count} that the documents do not cover"
    log.info("Wrote %s, to %s.", written, folder / exam.FILE)
    if count < size:
        log.warning("The exam has %d of %d questions: no more facts gave one that passed the checks.", count, size)


def _plan(specs: Sequence[RunSpec], sections: Sequence[ChunkInput], size: int, deterministic: bool) -> Plan:
    file, first = PipelineFile(BUILT_IN / "exam.yaml", "knowledge"), specs[0]
    mix = file.pipeline.input.mix
    # The seeds are left out, since the training rows were written in their style.
    leaves = {one.name: Leaf(name=one.name, kind="knowledge", about=one.about) for spec in specs for one in spec.leaves}
    counts = {case: -int(-size * share // mix["answer"]) for case, share in mix.items()}
    spec = RunSpec(
        pipeline="exam",
        pipelines={"knowledge": file.content},
        leaves=tuple(leaves.values()),
        quotas=tuple(Quota(leaves=tuple(leaves), rows=count, case=case) for case, count in counts.items()),
        # The run's own seed would lead to the very spans that --rows chose.
        seed=seed_from(first.seed, "exam"),
        brief=first.brief,
        style=Style(language=first.style.language, answers="generate"),
        deterministic=deterministic,
    )
    return Plan(spec, {"knowledge": file.pipeline}, lambda: for_each_case(mix, sections))


def _first(outcomes: Sequence[Outcome], quota: Quota) -> list[tuple[ChunkInput, Row]]:
    """Ranks are spread evenly over the documents, so the lowest are too."""
    own = (outcome for outcome in outcomes if outcome.unit.case == quota.case)
    made = [(as_chunk(one.unit), row) for one in own for result in one.results for row in result.rows]
    repeats = find_repeats(row for _, row in made)
    return sorted((one for n, one in enumerate(made) if n not in repeats), key=lambda one: one[1].rank)[: quota.rows]


def _entry(section: ChunkInput, row: Row) -> exam.Entry:
    is_covered = section.case != exam.UNCOVERED
    return exam.Entry(
        version=1,
        question=row.question,
        answer=row.answer if is_covered else "",
        covered=is_covered,
        evidence=section.text[slice(*row.evidence)] if row.evidence else "",
        context=section.text,
        source=section.source,
        section=section.section,
    )
