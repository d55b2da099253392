"""What a user asks for, read and checked: all of a run that is known before Redis is touched."""

import logging
import re
from pathlib import Path
from typing import Any

from sdgq.api.checks import check_style, checked
from sdgq.api.specs import Plan, brief_of, if_it_fits, masked_file, masking_of, spec_of
from sdgq.api.table_plans import dataset_plan, varied_plan
from sdgq.config.options import PlanOptions
from sdgq.errors import InputError
from sdgq.files.text import printable
from sdgq.paths import BUILT_IN
from sdgq.pipeline import load
from sdgq.pipeline.model import Pipeline
from sdgq.planning import estimate, shares
from sdgq.planning.inputs import input_of
from sdgq.producer.inputs import LoadedInputs, read_inputs
from sdgq.producer.reading import ReadSettings
from sdgq.producer.vision import Caption, Vision
from sdgq.records import (
    ChunkInput,
    Leaf,
    Quota,
    SeedInput,
)
from sdgq.sensitive.masking import Change, in_json
from sdgq.sensitive.summary import sentences

log = logging.getLogger(__name__)

_PROMPT = re.compile(r"prompt$|_by_key$")


def make_plan(options: PlanOptions, caption: Caption | None = None) -> Plan:
    """Raises one `InputError` with every problem that it finds. `caption` asks the vision model."""
    options = checked(options)
    if options.has_no_source or options.dataset:
        plan = varied_plan(options) if options.has_no_source else dataset_plan(options)
    else:
        inputs = read(options, caption=caption)
        for warning in inputs.warnings:
            log.warning("%s", warning)
        plan = taxonomy_plan(options, inputs)
    plan = plan if options.prompt else _with_masked_prompts(options, plan)
    check_style(options, plan)
    for sentence in sentences(plan.spec.sensitive, options.redact):
        log.warning("%s", sentence)
    return plan


def _with_masked_prompts(options: PlanOptions, plan: Plan) -> Plan:
    contents, found = masked_file(options, plan.spec.pipelines, plan.spec.pipeline, _in_prompts)
    if not found:
        return plan
    spec = plan.spec.model_copy(update={"pipelines": contents, "sensitive": (*plan.spec.sensitive, *found)})
    return Plan(spec, {kind: load.build(content, kind) for kind, content in contents.items()}, plan.units)


def _in_prompts(value: Any, change: Change) -> Any:
    """A pipeline's other texts are names, and `password: hint` may only rename a column."""
    if isinstance(value, dict):
        return {key: (in_json if _PROMPT.search(key) else _in_prompts)(item, change) for key, item in value.items()}
    return [_in_prompts(item, change) for item in value] if isinstance(value, list) else value


def read(options: PlanOptions, with_documents: bool = True, caption: Caption | None = None) -> LoadedInputs:
    has_spans, model = _reads_spans(str(options.pipeline or "grounded")), options.vision_model
    settings = ReadSettings(options.chunk_tokens, has_spans, masking_of(options))
    return read_inputs(
        [Path(path) for path in options.inputs],
        settings,
        documents=Path(options.documents) if options.documents else None,
        taxonomy_base=options.taxonomy_base,
        with_documents=with_documents,
        vision=Vision(model, caption, settings) if model and caption else None,
        only=options.only,
        skip=options.skip,
    )


def _reads_spans(name: str) -> bool:
    try:
        return load.find_pipeline(name, "knowledge").pipeline.input.type == "spans"
    except InputError:  # It is reported with the other problems, if there is a knowledge leaf to need it.
        return False


def taxonomy_plan(options: PlanOptions, inputs: LoadedInputs) -> Plan:
    name, files, problems = str(options.pipeline or "grounded"), {}, list(inputs.errors)
    for kind, leaf in {leaf.kind: leaf for leaf in inputs.leaves}.items():
        try:
            files[kind] = _checked_pipeline(name, leaf)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*dict.fromkeys(problems))
    contents: dict[str, Any] = {kind: file.content for kind, file in files.items()}
    if options.mcq and "knowledge" in contents:
        contents["knowledge"]["blocks"] += load.PipelineFile(BUILT_IN / "mcq.yaml", "knowledge").content["blocks"]
    pipelines = {kind: load.build(content, kind) for kind, content in contents.items()}
    if options.questions_per_span > 1 and not any(pipeline.input.type == "spans" for pipeline in pipelines.values()):
        raise InputError("--questions-per-span needs documents and the grounded pipeline. Use --rows in its place.")
    units, sources = estimate.with_parts(inputs.units, inputs.leaves, pipelines), inputs.sources
    mix = _mix(options, pipelines["knowledge"]) if "knowledge" in pipelines else {}
    skills = {leaf.name: pipelines[leaf.kind].input.rows for leaf in inputs.leaves if leaf.kind != "knowledge"}
    quotas = [Quota(leaves=(name,), rows=rows) for name, rows in skills.items() if rows]
    if options.rows:
        quotas = shares.quotas_of(mix, [leaf.name for leaf in inputs.leaves], options.rows)
    elif mix:
        quotas = shares.quotas_by_document(mix, units, options.seed)
    units = shares.for_each_case(mix, units)
    leaves = [leaf.model_copy(update={"about": " ".join(printable(options.about).split())}) for leaf in inputs.leaves]
    own = {"pipelines": contents, "leaves": leaves, "sources": sources, "quotas": quotas}
    spec = spec_of(options, Path(name).stem, inputs.sensitive, **own)
    return Plan(shares.with_wordings(spec, options.questions_per_span), pipelines, lambda: units)


def _checked_pipeline(name: str, leaf: Leaf) -> load.PipelineFile:
    file = if_it_fits(load.find_pipeline(name, leaf.kind), leaf.kind)
    source = input_of(file.pipeline)
    blank = ChunkInput(leaf=leaf.name) if leaf.kind == "knowledge" else SeedInput(leaf=leaf.name, seed=0)
    if problems := file.lacks([*source.unit_rows(leaf, blank)[0], *source.adds]):
        raise InputError(*problems)
    return file


def _mix(options: PlanOptions, pipeline: Pipeline) -> dict[str, float]:
    """The pipeline's own, but for the share of refusals if the brief states one."""
    mix, stated = pipeline.input.mix, brief_of(options).refusals
    if "refusal" not in mix:
        return mix
    if stated is not None:
        others = sum(mix.values()) - mix["refusal"] or 1
        mix = {case: share / others * (1 - stated) for case, share in mix.items()} | {"refusal": stated}
    share = 100 * mix["refusal"] / sum(mix.values())
    log.info("%.0f%% of the rows will be refusals. A line such as `refusals: 20%%` in the brief sets that.", share)
    return mix
