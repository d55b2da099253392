"""A run's budget. It is no part of the run's id, so that the same run goes on under a larger one.

No job is cut short for it: a worker starts one only if the run can pay for it, going by the jobs so far.
"""

from sdgq.broker.connection import Client
from sdgq.broker.reading import Reader
from sdgq.broker.runs import Runs
from sdgq.broker.script import key
from sdgq.config.amounts import Budget
from sdgq.run_state import BUDGET_SPENT

_TOKENS, _SECONDS, _STARTED_AT, _PAID_BEFORE = _FIELDS = (
    "budget_tokens",
    "budget_seconds",
    "budget_started_at",
    "budget_paid_before",
)


def set_budget(redis: Client, run: str, budget: Budget | None) -> None:
    """Tokens count from the run's start. A time counts from when a worker next looks at the run."""
    paid = _paid_jobs(redis, run)
    with redis.pipeline() as pipeline:
        pipeline.hdel(key(run), *_FIELDS)
        if budget:
            fields = {_SECONDS: budget.amount, _PAID_BEFORE: paid} if budget.is_time else {_TOKENS: budget.amount}
            pipeline.hset(key(run), mapping=fields)
        pipeline.execute()


def may_start_job(redis: Client, run: str) -> bool:
    """Also ends the run, once it can afford no more and its last job is done."""
    tokens, seconds, paid_before = redis.hmget(key(run), [_TOKENS, _SECONDS, _PAID_BEFORE])
    if not (tokens or seconds):
        return True
    progress, paid = Reader(redis, run).progress(), _paid_jobs(redis, run) - int(paid_before or 0)
    if progress.queued == 1 and redis.hget(key(run, "tasks"), str(progress.jobs - 1)) == b"{}":
        return True  # The top-up costs nothing, and may find that the run is done.
    spent = _seconds_spent(redis, run) if seconds else progress.usage.prompt + progress.usage.generated
    each = spent / paid if paid else 0
    if spent + (progress.running + 1) * each <= float(seconds or tokens):
        return progress.running <= paid  # A few jobs are a poor guide to the cost of many.
    if progress.queued and not progress.running:
        Runs(redis).cancel(run, BUDGET_SPENT)
    return False


def _paid_jobs(redis: Client, run: str) -> int:
    """Those that the reply cache did not answer whole."""
    return int(redis.hget(key(run, "tally"), "paid:") or 0)


def _seconds_spent(redis: Client, run: str) -> float:
    seconds, microseconds = redis.time()
    now = float(seconds + microseconds / 1e6)
    redis.hsetnx(key(run), _STARTED_AT, now)
    return now - float(redis.hget(key(run), _STARTED_AT) or now)
