"""A run's keys, and the Lua that its atomic steps have in common.

The scripts keep RQ's own keys (`rq:*`) in step with ours, so that RQ's tools show the truth.
A job's id is `<run>-<index>`, which is all that a worker reads: it never unpickles a job.
"""

import zlib
from typing import Any, NoReturn, TypeVar

from redis import Redis
from rq.job import Job
from rq.utils import now, utcformat

from sdgq.records import Record

R = TypeVar("R", bound=Record)

RUNS = "sdgq:runs"
"""Every run, scored by when it was last submitted or worked on."""
ACTIVE = "sdgq:active"
"""The runs that may still need a worker."""
JOBS_A_STEP = 1000
"""Redis does nothing else while a script runs, and this many jobs take it some milliseconds."""
PARTS = (
    "units",
    "images",
    "tasks",
    "results",
    "tally",
    "lanes",
    "leases",
    "owners",
    "crashes",
    "errors",
    "failures",
    "checkpoints",
    "pins",
    "models",
    "untried",
)

_SHARED = """
local run, stamp = table.remove(ARGV, 1), table.remove(ARGV, 1)
local R, main = 'sdgq:run:' .. run, 'sdgq-' .. run
local call = redis.call
local function now() local t = call('TIME'); return t[1] + t[2] / 1e6 end
local function job(index) return 'rq:job:' .. run .. '-' .. index end

local function push(index, queue, side)
  call('HSET', job(index), 'status', 'queued', 'origin', queue, 'enqueued_at', stamp, 'timeout', -1,
       'data', call('HGET', R, 'job_data'), 'description', 'job ' .. index .. ' of run ' .. run)
  call('HSETNX', job(index), 'created_at', stamp)
  call(side, 'rq:queue:' .. queue, run .. '-' .. index)
end

local function add(index, task, queue)
  if call('HSETNX', R .. ':tasks', index, task) == 1 then
    call('HINCRBY', R, 'jobs', 1)
    push(index, queue, 'RPUSH')
  end
end

local function queued()
  local count = 0
  for _, queue in ipairs(call('HKEYS', R .. ':lanes')) do count = count + call('LLEN', 'rq:queue:' .. queue) end
  return count
end

local function drain(queue, most, action)
  for _, id in ipairs(call('LRANGE', 'rq:queue:' .. queue, 0, most - 1)) do action(string.match(id, '%d+$') or '') end
  call('LTRIM', 'rq:queue:' .. queue, most, -1)
end

-- A submit's sign of life.
local function submitting() call('HSET', R, 'submitting_at', math.floor(now())) end

-- Ends a job's lease, and returns the queue that it came from: false if the job was deleted meanwhile.
local function release(index)
  local id, owner = run .. '-' .. index, call('HGET', R .. ':owners', index)
  local worker, queue = string.match(owner, '^(.*)_%x+@(.*)$')
  local execution = id .. ':' .. string.match(owner, '^(.*)@')
  call('ZREM', R .. ':leases', index)
  call('HDEL', R .. ':owners', index)
  call('ZREM', 'rq:wip:' .. main, execution)
  call('SREM', 'rq:worker:' .. worker .. ':executions', execution)
  call('DEL', 'rq:execution:' .. execution, 'rq:executions:' .. id)
  return call('EXISTS', job(index)) == 1 and queue
end

local function fail(index, cause, for_dashboard)
  local id = run .. '-' .. index
  call('HSET', R .. ':failures', index, cause)
  call('HDEL', R .. ':crashes', index)
  call('HDEL', R .. ':errors', index)
  call('HDEL', R .. ':checkpoints', index)
  call('HSET', job(index), 'status', 'failed', 'ended_at', stamp, 'origin', main)
  call('ZADD', 'rq:failed:' .. main, '+inf', id)
  call('XADD', 'rq:results:' .. id, 'MAXLEN', 3, '*', 'type', 2, 'exc_string', for_dashboard)
  if call('HGET', R .. ':tasks', index) == '{}' then call('HSET', R, 'planning', 0) end
end

-- The last job of a wave to end, however it ends, brings on the job that plans the next.
local function plan_if_idle()
  local state = call('HMGET', R, 'planning', 'submitted', 'jobs')
  if state[1] == '1' and state[2] == '1' and call('ZCARD', R .. ':leases') == 0 and queued() == 0 then
    add(state[3], '{}', main)
  end
end
"""


def key(run: str, part: str = "") -> str:
    return f"sdgq:run:{run}:{part}" if part else f"sdgq:run:{run}"


def main_queue(run: str) -> str:
    return f"sdgq-{run}"


def step(redis: Redis, run: str, lua: str, *arguments: str | bytes | float) -> Any:
    """Run `lua` atomically on one run. Its own arguments are `ARGV`, from 1."""
    return redis.register_script(_SHARED + lua)(args=[run, utcformat(now()), *arguments])


def pack(record: Record) -> bytes:
    return zlib.compress(record.model_dump_json(exclude_defaults=True).encode(), level=1)


def unpack(kind: type[R], stored: bytes) -> R:
    return kind.model_validate_json(zlib.decompress(stored))


def job_data(redis: Redis) -> bytes:
    """What RQ expects in every job's `data` field. Only RQ's own tools read it."""
    return zlib.compress(Job.create(needs_an_sdgq_worker, connection=redis).data)


def needs_an_sdgq_worker() -> NoReturn:
    raise RuntimeError("This job needs a model. Run `sdgq worker` in place of `rq worker`.")
