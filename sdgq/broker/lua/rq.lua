-- All that knows RQ's keys for jobs and queues. They are kept in step with ours, so that RQ's tools show the truth.
-- A job's id is `<run>-<index>`. Wherever it waits, it is in the registries of the run's main queue once it has begun.

local rq = {main_queue = 'sdgq-' .. run}
local FINISHED_JOB_SECONDS = 24 * 3600
local FAILED_RESULT = 2

local function id_of(index) return run .. '-' .. index end
local function index_of(id) return string.match(id, '%d+$') or '' end
local function job_key(index) return 'rq:job:' .. id_of(index) end
local function results_key(index) return 'rq:results:' .. id_of(index) end
local function queue_key(queue) return 'rq:queue:' .. queue end
local function registry(kind) return 'rq:' .. kind .. ':' .. rq.main_queue end

local function indexes_of(ids)
  for i, id in ipairs(ids) do ids[i] = index_of(id) end
  return ids
end

function rq.register_queue(queue) call('SADD', 'rq:queues', queue_key(queue)) end
function rq.length(queue) return call('LLEN', queue_key(queue)) end
function rq.pop(queue) call('LPOP', queue_key(queue)) end
function rq.empty(queue) call('UNLINK', queue_key(queue)) end

-- The index of the queue's first job: '' if that is none of this run's, and false if there is none.
function rq.peek(queue)
  local id = call('LINDEX', queue_key(queue), 0)
  return id and (id == id_of(index_of(id)) and index_of(id) or '')
end

function rq.drain(queue, most, action)
  for _, index in ipairs(indexes_of(call('LRANGE', queue_key(queue), 0, most - 1))) do action(index) end
  call('LTRIM', queue_key(queue), most, -1)
end

-- False for a job that was deleted, as the dashboard can do.
function rq.status(index) return call('HGET', job_key(index), 'status') end
function rq.failed_count() return call('ZCARD', registry('failed')) end
function rq.failed(most) return indexes_of(call('ZRANGE', registry('failed'), 0, most - 1)) end

function rq.enqueue(index, queue, at_front)
  call('HSET', job_key(index), 'status', 'queued', 'origin', queue, 'enqueued_at', timestamp, 'timeout', -1,
       'data', call('HGET', RUN, 'job_data'), 'description', 'job ' .. index .. ' of run ' .. run)
  call('HSETNX', job_key(index), 'created_at', timestamp)
  call(at_front and 'LPUSH' or 'RPUSH', queue_key(queue), id_of(index))
end

function rq.enqueue_again(index, queue)
  rq.enqueue(index, queue)
  call('ZREM', registry('failed'), id_of(index))
  call('ZREM', registry('canceled'), id_of(index))
end

function rq.start_execution(index, worker, execution)
  local id = id_of(index)
  local composite = id .. ':' .. execution
  call('HSET', job_key(index), 'status', 'started', 'started_at', timestamp, 'worker_name', worker,
       'origin', rq.main_queue)
  -- RQ's registries never expire the job: they would go by some client's clock.
  call('ZADD', registry('wip'), '+inf', composite)
  call('ZADD', 'rq:executions:' .. id, '+inf', execution)
  call('SADD', 'rq:worker:' .. worker .. ':executions', composite)
  call('HSET', 'rq:execution:' .. composite, 'id', execution, 'job_id', id, 'worker_name', worker,
       'created_at', now(), 'last_heartbeat', now())
end

function rq.end_execution(index, worker, execution)
  local composite = id_of(index) .. ':' .. execution
  call('ZREM', registry('wip'), composite)
  call('SREM', 'rq:worker:' .. worker .. ':executions', composite)
  call('DEL', 'rq:execution:' .. composite, 'rq:executions:' .. id_of(index))
end

function rq.finish(index)
  call('HSET', job_key(index), 'status', 'finished', 'ended_at', timestamp)
  call('EXPIRE', job_key(index), FINISHED_JOB_SECONDS)
  call('DEL', results_key(index))
  call('ZADD', registry('finished'), now() + FINISHED_JOB_SECONDS, id_of(index))
end

function rq.fail(index, exc_string)
  call('HSET', job_key(index), 'status', 'failed', 'ended_at', timestamp, 'origin', rq.main_queue)
  call('ZADD', registry('failed'), '+inf', id_of(index))
  call('XADD', results_key(index), 'MAXLEN', 3, '*', 'type', FAILED_RESULT, 'exc_string', exc_string)
end

function rq.cancel(index)
  call('HSET', job_key(index), 'status', 'canceled', 'origin', rq.main_queue)
  call('ZADD', registry('canceled'), now(), id_of(index))
end

function rq.delete_job(index) call('UNLINK', job_key(index), results_key(index)) end

function rq.delete_queue(queue)
  call('SREM', 'rq:queues', queue_key(queue))
  call('UNLINK', queue_key(queue), 'rq:workers:' .. queue)
end

function rq.delete_registries()
  call('UNLINK', registry('wip'), registry('failed'), registry('finished'), registry('canceled'))
end
