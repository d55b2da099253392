"""What a job is to do, and which of its run's queues it waits in."""

from pydantic import AliasChoices, Field

from sdgq.broker.rq import main_queue
from sdgq.hashing import digest, is_digest
from sdgq.records import Attempt, Record, RunSpec
from sdgq.routing import Requirements

_USUAL_CONTEXT = 2048


class QueueKey(Record):
    """What a job needs of a worker. Jobs wait apart by need, so that one with no taker blocks no other."""

    model: str = ""
    """The model that the job's next stage names. Empty for the run's own model."""
    context: int = 0


class JobSpec(Record):
    unit: int | None = None
    """None for the job that plans the next round."""
    draws: tuple[Attempt, ...] | None = None
    """None for every part of the unit, once."""
    size: int = 0
    """About how many tokens it will evaluate."""
    queue: QueueKey = Field(QueueKey(), validation_alias=AliasChoices("lane", "queue"), serialization_alias="lane")

    def stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True, by_alias=True)


def requirements_of(run: str, spec: RunSpec, queue_key: QueueKey, pinned: str | None = None) -> Requirements:
    """What a worker must have for this queue. `pinned` is the fingerprint of the model that claimed it first."""
    model = queue_key.model or spec.model
    is_settled = spec.any_model or is_digest(model or "")  # A server's hash says more than its fingerprint.
    return Requirements(
        model=model if is_settled else pinned or model,
        # A model that a stage names, as a small judge, must not take over the stages that name none.
        not_models=() if model else spec.stage_models(),
        context=queue_key.context,
        deterministic=spec.deterministic,
        abilities=() if queue_key.model else spec.abilities,
        run=run,
    )


def queue_for(run: str, queue_key: QueueKey, first_model: str) -> str:
    """Most runs have one queue. Names are hashes and numbers, since the dashboard shows them."""
    model = "" if queue_key.model == first_model else f"-model-{digest(queue_key.model, length=6)}"
    context = "" if queue_key.context <= _USUAL_CONTEXT else f"-ctx-{1 << (queue_key.context - 1).bit_length()}"
    return main_queue(run) + model + context
