-- How a job changes hands. A job's owner is `<worker>_<random>@<the queue that it came from>`.

local TOP_UP = '{}'  -- The job that plans the next round: it names no input.

local function queues() return call('HKEYS', key('lanes')) end

local function queued()
  local count = 0
  for _, queue in ipairs(queues()) do count = count + rq.length(queue) end
  return count
end

local function running() return call('ZCARD', key('leases')) end

local function is_taken(index)
  return call('HEXISTS', key('results'), index) == 1 or call('HEXISTS', key('owners'), index) == 1
end

local function add(index, spec, queue)
  if call('HSETNX', key('tasks'), index, spec) == 1 then
    call('HINCRBY', RUN, 'jobs', 1)
    call('HINCRBY', key('tally'), 'effort:size', string.match(spec, '"size":(%d+)') or 0)
    rq.enqueue(index, queue)
  end
end

-- The last job of a round to end, however it ends, brings on the job that plans the next.
local function top_up_if_idle()
  local planning, submitted, jobs = unpack(call('HMGET', RUN, 'planning', 'submitted', 'jobs'))
  if planning == '1' and submitted == '1' and running() == 0 and queued() == 0 then
    add(jobs, TOP_UP, rq.main_queue)
  end
end

-- Ends a job's lease, and returns the queue that it came from: false if the job was deleted meanwhile.
local function release(index)
  local execution, worker, queue = string.match(call('HGET', key('owners'), index), '^((.*)_%x+)@(.*)$')
  call('ZREM', key('leases'), index)
  call('HDEL', key('owners'), index)
  call('HDEL', key('efforts'), index)
  rq.end_execution(index, worker, execution)
  return rq.status(index) and queue
end

-- The same, if the job is still the caller's. A worker that was frozen stops here.
local function release_own(job)
  if call('HGET', key('owners'), job.index) ~= job.owner then return false end
  -- Redis refuses a script for lack of memory only at its first write, so that write must be one that grows.
  call('HSET', key('owners'), job.index, job.owner)
  return release(job.index)
end

local function forget_tries(index)
  for _, name in ipairs({'crashes', 'errors', 'checkpoints'}) do call('HDEL', key(name), index) end
end

local function fail(index, failure)
  call('HSET', key('failures'), index, failure.cause)
  forget_tries(index)
  rq.fail(index, failure.exc_string)
  if call('HGET', key('tasks'), index) == TOP_UP then call('HSET', RUN, 'planning', 0) end
end

function steps.claim(args)
  local index = rq.peek(args.queue)
  local pinned = call('HGET', key('pins'), args.model) or args.fingerprint
  if not index or (pinned ~= args.fingerprint and not args.any_model) then return false end
  local spec = call('HGET', key('tasks'), index)
  if not spec or is_taken(index) then
    rq.pop(args.queue)  -- Not one of our jobs, or a second copy of one.
    return false
  end
  local alone = tonumber(call('HGET', key('crashes'), index) or 0) >= args.crashes_to_isolate
  if alone and args.busy then return 'alone' end

  call('ZADD', key('leases'), now() + args.lease, index)
  rq.pop(args.queue)
  call('HSET', key('owners'), index, args.execution .. '@' .. args.queue)
  call('HSETNX', key('pins'), args.model, args.fingerprint)
  call('HSETNX', key('models'), args.fingerprint, args.identity)
  rq.start_execution(index, args.worker, args.execution)

  local input = call('HGET', key('units'), string.match(spec, '"unit":(%d+)') or '')
  local checkpoint, errors = call('HGET', key('checkpoints'), index), call('HGET', key('errors'), index)
  return {index, spec, input or '', checkpoint or '', alone and 1 or 0, errors or 0}
end

function steps.renew(args)
  local kept = {}
  for i, job in ipairs(args.jobs) do
    kept[i] = 0
    if call('HGET', key('owners'), job.index) == job.owner then
      if rq.status(job.index) then
        call('ZADD', key('leases'), now() + args.lease, job.index)
        if job.effort then call('HSET', key('efforts'), job.index, job.effort) end
        if job.latest_row then call('HSET', RUN, 'latest_row', job.latest_row) end
        kept[i] = 1
      else
        release(job.index)
      end
    end
  end
  return kept
end

function steps.commit(args, result)
  if not release_own(args.job) then return false end
  local index = args.job.index
  call('HSET', key('results'), index, result)
  for name, count in pairs(args.tally) do call('HINCRBY', key('tally'), name, count) end
  if args.job.latest_row then call('HSET', RUN, 'latest_row', args.job.latest_row) end
  for _, job in ipairs(args.next_round) do add(call('HGET', RUN, 'jobs'), job.spec, job.queue) end
  forget_tries(index)
  call('HDEL', key('failures'), index)
  call('SREM', key('untried'), args.group)
  rq.finish(index)
  call('ZADD', RUNS, now(), run)
  if args.ends_top_up then call('HSET', RUN, 'planning', 0) end
  top_up_if_idle()
  return call('HGET', key('tally'), 'rows:') == '0' and call('EXISTS', key('untried')) == 0
end

-- Jobs whose results are known before any worker has seen them.
function steps.add_finished(args, ...)
  local results = {...}
  for i, job in ipairs(args.jobs) do
    if call('HSETNX', key('tasks'), job.index, job.spec) == 1 then
      call('HINCRBY', RUN, 'jobs', 1)
      call('HSET', key('results'), job.index, results[i])
      for name, count in pairs(job.tally) do call('HINCRBY', key('tally'), name, count) end
    end
  end
  for fingerprint, identity in pairs(args.models) do call('HSETNX', key('models'), fingerprint, identity) end
  steps.submitting()
end

function steps.give_back(args)
  local queue = release_own(args.job)
  if queue then rq.enqueue(args.job.index, queue, true) end
end

function steps.requeue(args, checkpoint)
  if not release_own(args.job) then return end
  call('HSET', key('checkpoints'), args.job.index, checkpoint)
  rq.enqueue(args.job.index, args.queue)
end

function steps.fail(args)
  local index, queue = args.job.index, release_own(args.job)
  if not queue then return end
  if call('HINCRBY', key('errors'), index, 1) < args.most_errors then return rq.enqueue(index, queue) end
  fail(index, args.failure)
  top_up_if_idle()
end

function steps.fail_waiting(args)
  rq.drain(args.queue, args.most, function(index) fail(index, args.failure) end)
  top_up_if_idle()
end

function steps.reap_expired(args)
  for _, index in ipairs(args.reap and call('ZRANGEBYSCORE', key('leases'), 0, now()) or {}) do
    local queue = release(index)
    if queue and call('HINCRBY', key('crashes'), index, 1) < args.crashes_to_fail then
      rq.enqueue(index, queue, true)
    elseif queue then
      fail(index, args.failure)
    end
  end
  top_up_if_idle()
  -- The dashboard can requeue a failed job at any time.
  if queued() + running() + rq.failed_count() == 0 then call('SREM', ACTIVE, run) end
end
