"""How a job changes hands. Each step is one script, checked against the job's owner, on Redis's clock."""

import html
import secrets
import zlib
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from redis import Redis

from sdgq.broker.connection import Client
from sdgq.broker.reading import Waiting
from sdgq.broker.runs import Runs
from sdgq.broker.script import ACTIVE, JOBS_A_STEP, pack, step, unpack
from sdgq.broker.tasks import QueueKey, Task
from sdgq.output import safe
from sdgq.records import Identity, JobResult, Unit

LEASE_SECONDS = 8.0
MOST_ERRORS = 3
# A job that was there when two workers died runs alone from then on, so that it takes no other down with it.
CRASHES_TO_ISOLATE = 2
CRASHES_TO_FAIL = 5
_FINISHED_JOB_SECONDS = 24 * 3600
_CRASHED = "Its worker died each time it ran, also when it ran alone."


@dataclass(frozen=True)
class Claim:
    run: str
    index: int
    owner: str
    lane: QueueKey
    task: Task
    unit: Unit | None
    checkpoint: bytes | None
    alone: bool
    is_last_try: bool


class Jobs:
    def __init__(self, redis: Redis, worker: str, lease: float = LEASE_SECONDS) -> None:
        self._redis: Client = redis
        self._worker = worker
        self.lease = lease

    def active_runs(self) -> list[str]:
        return sorted(run.decode() for run in self._redis.smembers(ACTIVE))

    def claim(
        self, waiting: Waiting, identity: Identity, any_model: bool, busy: bool
    ) -> Claim | Literal["alone"] | None:
        """Take the queue's first job and start its lease. "alone" if that job needs a worker with no other."""
        lua = """
        local queue, worker, execution, lease, model, fingerprint, identity, any_model, busy, isolate = unpack(ARGV)
        local id = call('LINDEX', 'rq:queue:' .. queue, 0)
        if not id or (any_model == '0' and (call('HGET', R .. ':pins', model) or fingerprint) ~= fingerprint) then
          return false
        end
        local index = string.match(id, '%d+$') or ''
        local task = id == run .. '-' .. index and call('HGET', R .. ':tasks', index)
        if not task or call('HEXISTS', R .. ':results', index) + call('HEXISTS', R .. ':owners', index) > 0 then
          call('LPOP', 'rq:queue:' .. queue)  -- Not one of our jobs, or a second copy of one.
          return false
        end
        local alone = tonumber(call('HGET', R .. ':crashes', index) or 0) >= tonumber(isolate)
        if alone and busy == '1' then return 'alone' end
        call('ZADD', R .. ':leases', now() + lease, index)
        call('LPOP', 'rq:queue:' .. queue)
        call('HSET', R .. ':owners', index, execution .. '@' .. queue)
        call('HSETNX', R .. ':pins', model, fingerprint)
        call('HSETNX', R .. ':models', fingerprint, identity)
        call('HSET', job(index), 'status', 'started', 'started_at', stamp, 'worker_name', worker, 'origin', main)
        -- RQ's registries never expire the job: they would go by some client's clock.
        call('ZADD', 'rq:wip:' .. main, '+inf', id .. ':' .. execution)
        call('ZADD', 'rq:executions:' .. id, '+inf', execution)
        call('SADD', 'rq:worker:' .. worker .. ':executions', id .. ':' .. execution)
        call('HSET', 'rq:execution:' .. id .. ':' .. execution, 'id', execution, 'job_id', id,
             'worker_name', worker, 'created_at', now(), 'last_heartbeat', now())
        local unit = call('HGET', R .. ':units', string.match(task, '"unit":(%d+)') or '')
        return {index, task, unit or '', call('HGET', R .. ':checkpoints', index) or '', alone and 1 or 0,
                call('HGET', R .. ':errors', index) or 0}
        """
        execution = f"{self._worker}_{secrets.token_hex(6)}"
        taker = (self._worker, execution, self.lease, waiting.lane.model, identity.fingerprint)
        flags = (int(any_model), int(busy), CRASHES_TO_ISOLATE)
        found = step(self._redis, waiting.run, lua, waiting.queue, *taker, identity.model_dump_json(), *flags)
        if not isinstance(found, list):
            return "alone" if found else None
        index, task, unit, checkpoint, alone, errors = found
        return Claim(
            run=waiting.run,
            index=int(index),
            owner=f"{execution}@{waiting.queue}",
            lane=waiting.lane,
            task=Task.model_validate_json(task),
            unit=unpack(Unit, unit) if unit else None,
            checkpoint=checkpoint or None,
            alone=bool(alone),
            is_last_try=int(errors) + 1 >= MOST_ERRORS,
        )

    def renew(self, run: str, claims: Sequence[Claim]) -> list[Claim]:
        """Extend the leases, and return the claims that are no longer ours."""
        lua = """
        local kept = {}
        for i = 2, #ARGV, 2 do
          local ours = call('HGET', R .. ':owners', ARGV[i]) == ARGV[i + 1]
          if ours and call('EXISTS', job(ARGV[i])) == 0 then release(ARGV[i]); ours = false end
          if ours then call('ZADD', R .. ':leases', now() + ARGV[1], ARGV[i]) end
          table.insert(kept, ours and 1 or 0)
        end
        return kept
        """
        owners = (field for claim in claims for field in (str(claim.index), claim.owner))
        kept = step(self._redis, run, lua, self.lease, *owners)
        return [claim for claim, ours in zip(claims, kept, strict=True) if not ours]

    def commit(self, claim: Claim, result: JobResult, group: str = "", wave: Sequence[Task] | None = None) -> bool:
        """Record the result, once. A planning job gives its `wave`, and an empty one ends the run.

        Returns True if every group has now been tried and the run has no row at all.
        """
        lua = """
        local result, group, keep, settled, fields = ARGV[1], ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[5])
        call('HSET', R .. ':results', index, result)
        for i = 6, 5 + fields, 2 do call('HINCRBY', R .. ':tally', ARGV[i], ARGV[i + 1]) end
        for i = 6 + fields, #ARGV, 2 do add(call('HGET', R, 'jobs'), ARGV[i], ARGV[i + 1]) end
        for _, part in ipairs({'crashes', 'errors', 'failures', 'checkpoints'}) do
          call('HDEL', R .. ':' .. part, index)
        end
        call('SREM', R .. ':untried', group)
        call('HSET', job(index), 'status', 'finished', 'ended_at', stamp)
        call('EXPIRE', job(index), keep)
        call('DEL', 'rq:results:' .. run .. '-' .. index)
        call('ZADD', 'rq:finished:' .. main, now() + keep, run .. '-' .. index)
        call('ZADD', 'sdgq:runs', now(), run)
        if settled == '1' then call('HSET', R, 'planning', 0) end
        plan_if_idle()
        return call('HGET', R .. ':tally', 'rows:') == '0' and call('EXISTS', R .. ':untried') == 0
        """
        tally = [field for item in _tally(result).items() for field in item]
        routed = Runs(self._redis).route(claim.run, wave or ())
        fixed = (pack(result), group, _FINISHED_JOB_SECONDS, int(wave is not None and not wave), len(tally))
        return bool(self._end(claim, lua, *fixed, *tally, *routed))

    def give_back(self, claim: Claim) -> None:
        self._end(claim, "push(index, queue, 'LPUSH')")

    def hand_over(self, claim: Claim, lane: QueueKey, checkpoint: bytes) -> None:
        """Pass the job, as far as it has got, to a worker with another model or more context."""
        lua = "call('HSET', R .. ':checkpoints', index, ARGV[1]); push(index, ARGV[2], 'RPUSH')"
        self._end(claim, lua, checkpoint, Runs(self._redis).open_lane(claim.run, lane))

    def fail(self, claim: Claim, cause: str, kind: str, final: bool = False) -> None:
        """Try the job again later, or fail it. The dashboard gets only `kind`: it escapes nothing."""
        lua = """
        if call('HINCRBY', R .. ':errors', index, 1) < tonumber(ARGV[3]) then return push(index, queue, 'RPUSH') end
        fail(index, ARGV[1], ARGV[2])
        plan_if_idle()
        """
        shown = _for_dashboard(f"{kind}. `sdgq status {claim.run}` gives the cause.")
        self._end(claim, lua, safe(cause), shown, 1 if final else MOST_ERRORS)

    def tend(self, run: str, reap: bool) -> None:
        """Requeue the jobs whose leases ran out, and retire the run once nothing can need a worker."""
        lua = """
        for _, index in ipairs(ARGV[1] == '1' and call('ZRANGEBYSCORE', R .. ':leases', 0, now()) or {}) do
          local queue = release(index)
          if queue and call('HINCRBY', R .. ':crashes', index, 1) < tonumber(ARGV[2]) then push(index, queue, 'LPUSH')
          elseif queue then fail(index, ARGV[3], ARGV[4]) end
        end
        plan_if_idle()
        -- The dashboard can requeue a failed job at any time.
        if queued() + call('ZCARD', R .. ':leases') + call('ZCARD', 'rq:failed:' .. main) == 0 then
          call('SREM', 'sdgq:active', run)
        end
        """
        step(self._redis, run, lua, int(reap), CRASHES_TO_FAIL, _CRASHED, _for_dashboard(_CRASHED))

    def fail_waiting(self, waiting: Waiting, cause: str) -> None:
        """Fail the jobs of a queue that no worker will come for."""
        lua = """
        drain(ARGV[1], ARGV[2], function(index) fail(index, ARGV[3], ARGV[4]) end)
        plan_if_idle()
        """
        shown = _for_dashboard("No worker could take it.")
        for _ in range(0, waiting.queued, JOBS_A_STEP):
            step(self._redis, waiting.run, lua, waiting.queue, JOBS_A_STEP, cause, shown)

    def _end(self, claim: Claim, lua: str, *arguments: str | bytes | float) -> Any:
        """End the lease and run `lua`, if the job is still ours. A worker that was frozen stops here."""
        guard = """
        local index, owner = table.remove(ARGV, 1), table.remove(ARGV, 1)
        if call('HGET', R .. ':owners', index) ~= owner then return false end
        -- Redis refuses a script for lack of memory only at its first write, so that write must be one that grows.
        call('HSET', R .. ':owners', index, owner)
        local queue = release(index)
        if not queue then return false end
        """
        return step(self._redis, claim.run, guard + lua, claim.index, claim.owner, *arguments)


def _tally(result: JobResult) -> dict[str, int]:
    tally = Counter(f"rejected:{rejection.stage}: {rejection.reason}" for rejection in result.rejections)
    tally.update(f"code:{rejection.code}" for rejection in result.rejections)
    tally.update(f"note:{note}" for note in result.notes)
    usage = {f"usage:{name}": count for name, count in result.usage}
    return {**tally, **usage, "rows:": len(result.rows), "paid:": int(result.usage.evaluated > 0)}


def _for_dashboard(text: str) -> bytes:
    return b64encode(zlib.compress(html.escape(text).encode()))
