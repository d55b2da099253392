"""Submit, work and collect in one go."""

from dataclasses import replace
from functools import partial

from sdgq.api import exam
from sdgq.api.auxiliary import AuxiliaryRuns
from sdgq.api.captions import Captions
from sdgq.api.model_runs import ModelRuns
from sdgq.api.plan import make_plan
from sdgq.api.refresh import EarlierOutput
from sdgq.api.session import Session, session
from sdgq.api.specs import Plan, masking_of
from sdgq.api.status import OnStatus, ignore
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model, run_until_done, settings_of
from sdgq.broker.reading import Reader
from sdgq.collector import origin, verdicts
from sdgq.collector.collect import Summary, check_output, check_replaceable, collect
from sdgq.collector.exam import RENEW_EXAM
from sdgq.collector.export.files import check_options
from sdgq.collector.top_up import top_up
from sdgq.config.options import DatasetOptions, RunOptions, SubmitOptions
from sdgq.errors import SdgqError
from sdgq.planning.shares import with_wordings
from sdgq.producer.vision import Caption
from sdgq.run_state import StoredRun
from sdgq.worker.catalog import Run
from sdgq.worker.run_control import job_specs
from sdgq.worker.settings import Settings, prepare


def submit_only(options: SubmitOptions, on_status: OnStatus = ignore) -> str:
    plan = make_plan(options, AuxiliaryRuns(options.redis_url, None, on_status).caption)
    with session(options.redis_url) as opened:
        return submit(plan, opened, budget=options.budget)


def run(options: RunOptions, on_status: OnStatus = ignore) -> Summary:
    # All that can be wrong is found before the model is downloaded, and long before the end.
    settings, workers = own_settings(options), options.workers or 1
    check_output(options, options.files())
    auxiliary = AuxiliaryRuns(options.redis_url, settings, on_status)
    captions = Captions(auxiliary.caption, options.output)
    plan = plan_run(options, settings, captions)
    check_replaceable(origin.of_run(plan.spec) | origin.of_recipe(options.recipe), options)
    if not options.recipe:  # It may bring rows of other types.
        check_options({pipeline.output.type for pipeline in plan.pipelines.values()}, options)
    if options.exam:
        exam.check(options.output, [plan.spec])
    earlier = EarlierOutput(options)
    earlier.warn_of_held_out_rows()
    auxiliary.check(options.embedding_model, "embed")
    settings, identity = prepare(settings, workers, plan.spec.abilities)
    with session(options.redis_url, temporary=True) as opened:

        def open_run(name: str) -> StoredRun:
            return Reader(opened.redis, opened.find(name)).stored()

        plan = plan if options.any_model else for_model(plan, identity)
        run = submit(plan, opened, budget=options.budget, earlier=earlier)
        add_jobs = partial(make_up_for_curation, opened, run, plan, options)
        stored = run_until_done(opened, run, settings, workers, on_status, add_jobs).stored()
        # The same content may have been submitted before, from other paths.
        own = {"paths": plan.spec.paths, "captions": captions.to_keep(masking_of(options))}
        stored = replace(stored, spec=stored.spec.model_copy(update=own))
        summary = collect([stored], options, open_run, auxiliary.embed)
        writer = ModelRuns(opened, settings, identity, workers, on_status)
        return _with_exam(summary, options.exam, writer) if options.exam else summary


def _with_exam(summary: Summary, size: int, writer: ModelRuns) -> Summary:
    """The dataset is written by now, and is reported whatever becomes of the exam."""
    if summary.share_done < 1:
        return replace(summary, warnings=[*summary.warnings, "The budget is spent, so no exam was written."])
    try:
        exam.write(summary.output, size, writer)
    except SdgqError as error:
        return replace(summary, warnings=[*summary.warnings, f"No exam was written. {error}"], is_incomplete=True)
    return replace(summary, warnings=[one for one in summary.warnings if not one.endswith(RENEW_EXAM)])


def own_settings(options: RunOptions) -> Settings:
    """A table's images are for the run's own model, so there --vision-model names that."""
    return settings_of(options, options.model or (options.vision_model if options.dataset else None))


def plan_run(options: RunOptions, settings: Settings, caption: Caption) -> Plan:
    """A split by question tests on another wording of a fact that is taught, so each fact needs two."""
    plan = make_plan(replace(options, model=None if options.any_model else settings.model), caption)
    has_spans = any(pipeline.input.type == "spans" for pipeline in plan.pipelines.values())
    is_by_question = (options.test_size or options.mcq) and options.split_by == "question"
    if not (has_spans and is_by_question) or plan.spec.questions_per_span > 1:
        return plan
    return replace(plan, spec=with_wordings(plan.spec, 2))


def make_up_for_curation(opened: Session, run: str, plan: Plan, options: DatasetOptions) -> bool:
    """Enqueues a round for the rows that a review, --exclude or --decontaminate takes from a quota, if any."""
    reader = Reader(opened.redis, run)
    stored, given = reader.stored(), verdicts.latest(verdicts.read(options.output / verdicts.FILE), {})
    progress, is_curated = stored.progress, given or options.exclude or options.decontaminate
    if not (plan.spec.quotas and is_curated) or progress.stopped or progress.cancelled or progress.failed:
        return False
    if jobs := top_up(stored, plan.pipelines, options, given):
        opened.runs.enqueue(run, job_specs(reader, Run(stored.spec, plan.pipelines), jobs), progress.jobs)
    return bool(jobs)
