"""Submit, work and collect in one go."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sdgq.api.errands import Errands
from sdgq.api.order import Plan, SubmitOptions
from sdgq.api.plan import make_plan
from sdgq.api.session import session
from sdgq.api.status import RunStatus
from sdgq.api.submit import submit
from sdgq.api.supervision import for_model, see_through
from sdgq.broker.reading import Reader
from sdgq.collector import origin, verdicts
from sdgq.collector.collect import Summary, check_output, check_replaceable, collect
from sdgq.collector.export.files import check_options
from sdgq.collector.options import CollectOptions
from sdgq.planning.shares import with_wordings
from sdgq.records import StoredRun
from sdgq.worker.settings import Settings, prepare


def run(
    submitting: SubmitOptions,
    settings: Settings,
    workers: int,
    output: Path,
    collecting: CollectOptions,
    redis_url: str | None = None,
    on_status: Callable[[RunStatus], None] = lambda status: None,
) -> Summary:
    # All that can be wrong is found before the model is downloaded, and long before the end.
    check_output(output, collecting, submitting.files())
    errands = Errands(redis_url, settings, on_status)
    plan = make_plan(replace(submitting, model=None if submitting.any_model else settings.model), errands.look)
    check_replaceable(output, origin.of_run(plan.spec) | origin.of_recipe(collecting.recipe), collecting)
    if not collecting.recipe:  # It may bring rows of other types.
        check_options({pipeline.output.type for pipeline in plan.pipelines.values()}, collecting)
    plan = _making_up_for_drops(_with_wordings_to_hold_out(plan, collecting, submitting.mcq), output)
    errands.check(collecting.embedding_model, "embed")
    settings, identity = prepare(settings, workers, plan.spec.abilities)
    with session(redis_url, temporary=True) as opened:

        def open_run(name: str) -> StoredRun:
            return Reader(opened.redis, opened.find(name)).stored()

        run = submit(plan if submitting.any_model else for_model(plan, identity), opened)
        stored = see_through(opened, run, settings, workers, on_status).stored()
        # The same content may have been submitted before, from other paths.
        stored = replace(stored, spec=stored.spec.model_copy(update={"paths": plan.spec.paths}))
        return collect([stored], output, collecting, open_run, errands.embed)


def _with_wordings_to_hold_out(plan: Plan, collecting: CollectOptions, has_mcq: bool) -> Plan:
    """A split by question tests on another wording of a fact that is taught, so each fact needs two."""
    has_spans = any(pipeline.input.type == "spans" for pipeline in plan.pipelines.values())
    is_by_question = (collecting.test_size or has_mcq) and collecting.split_by == "question"
    if not (has_spans and is_by_question) or plan.spec.questions_per_span > 1:
        return plan
    return replace(plan, spec=with_wordings(plan.spec, 2))


def _making_up_for_drops(plan: Plan, output: Path) -> Plan:
    """That is another run, but the reply cache has all that the earlier one made."""
    given = verdicts.latest(verdicts.read(output / verdicts.FILE), {})
    dropped = sorted(id for id, verdict in given.items() if verdict.verdict == "drop")
    return replace(plan, spec=plan.spec.model_copy(update={"dropped": tuple(dropped)})) if plan.spec.quotas else plan
