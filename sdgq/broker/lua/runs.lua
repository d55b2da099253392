-- Making, managing and reading a run. For each queue, the hash `lanes` has `<context> <model>`.

-- A submit's sign of life.
function steps.submitting() call('HSET', RUN, 'submitting_at', math.floor(now())) end

function steps.create(args, spec, job_data)
  if call('EXISTS', RUN) == 0 then
    call('HSET', RUN, 'format', args.format, 'spec', spec, 'job_data', job_data, 'units', args.units,
         'planning', args.tops_up and 1 or 0, 'first_model', args.first_model, 'jobs', 0, 'submitted', 0)
    for _, group in ipairs(args.groups) do call('SADD', key('untried'), group) end
  end
  if args.name ~= '' then call('HSET', RUN, 'name', args.name) end
  call('ZADD', RUNS, now(), run)
  steps.submitting()
  return call('HGET', RUN, 'submitted') == '0'
end

function steps.open_queue(args)
  if call('EXISTS', RUN) == 0 then return end
  local before = tonumber(string.match(call('HGET', key('lanes'), args.queue) or '0 ', '^%d+'))
  call('HSET', key('lanes'), args.queue, math.max(before, args.context) .. ' ' .. args.model)
  rq.register_queue(args.queue)
end

function steps.enqueue(args)
  for i, job in ipairs(args.jobs) do add(string.format('%d', args.first + i - 1), job.spec, job.queue) end
  call('SADD', ACTIVE, run)
  steps.submitting()
  if args.is_last then call('HSET', RUN, 'submitted', 1) end
end

function steps.begin_retry()
  call('HDEL', RUN, 'stopped')
  call('SADD', ACTIVE, run)
end

function steps.retry(args)
  local count = 0
  for i, job in ipairs(args.jobs) do
    local index = string.format('%d', args.first + i - 1)
    if not is_taken(index) and rq.status(index) ~= 'queued' then
      rq.enqueue_again(index, job.queue)
      call('HDEL', key('checkpoints'), index)
      count = count + 1
    end
  end
  if count > 0 then call('SADD', ACTIVE, run) end
  return count
end

function steps.end_retry(args)
  if call('HDEL', RUN, 'interrupted') == 1 or args.retried > 0 then
    call('HSET', RUN, 'planning', args.tops_up and 1 or 0)
  end
  call('SADD', ACTIVE, run)
end

-- Returns how many jobs it has cancelled, and how many still wait.
function steps.cancel(args)
  if call('EXISTS', RUN) == 0 then return {0, 0} end
  if args.reason ~= '' then call('HSET', RUN, 'stopped', args.reason) end
  if call('HGET', RUN, 'planning') == '1' then call('HSET', RUN, 'planning', 0, 'interrupted', 1) end
  local count = 0
  local function cancel(index)
    if not rq.status(index) then return end
    rq.cancel(index)
    count = count + 1
  end
  for _, index in ipairs(call('HKEYS', key('owners'))) do
    release(index)
    cancel(index)
  end
  for _, queue in ipairs(queues()) do rq.drain(queue, args.most, cancel) end
  return {count, queued()}
end

-- The three steps of a removal only delete, which a full Redis allows.
function steps.begin_removal()
  call('HDEL', RUN, 'planning')
  for _, index in ipairs(call('HKEYS', key('owners'))) do release(index) end
  for _, queue in ipairs(queues()) do rq.empty(queue) end
end

function steps.remove_jobs(args)
  for index = args.first, args.last do rq.delete_job(string.format('%d', index)) end
end

function steps.end_removal(args)
  for _, queue in ipairs(queues()) do rq.delete_queue(queue) end
  rq.delete_registries()
  for _, name in ipairs(args.names) do call('UNLINK', key(name)) end
  call('UNLINK', RUN)
  call('SREM', ACTIVE, run)
  call('ZREM', RUNS, run)
end

function steps.progress()
  local last_sign = call('HGET', RUN, 'submitting_at') or call('ZSCORE', RUNS, run) or now()
  return {
    call('HMGET', RUN, 'jobs', 'submitted', 'planning', 'name', 'stopped'),
    queued(), running(), call('HLEN', key('results')), rq.failed_count(),
    call('HGETALL', key('tally')), call('HVALS', key('models')), now() - last_sign,
  }
end

-- In one step, so that a job that ends meanwhile is not counted twice.
function steps.effort(args)
  return {
    call('HMGET', key('tally'), unpack(args.fields)), call('HVALS', key('efforts')),
    call('HMGET', RUN, 'jobs', 'latest_row'), call('HLEN', key('results')),
  }
end

function steps.queues()
  local found = {}
  for i, queue in ipairs(queues()) do
    local context, model = string.match(call('HGET', key('lanes'), queue), '^(%d+) (.*)$')
    found[i] = {queue, context, model, rq.length(queue), call('HGET', key('pins'), model) or ''}
  end
  local totals = call('HMGET', key('tally'), 'paid:', 'usage:prompt', 'usage:prompt_reused', 'usage:generated')
  return {found, running(), totals}
end

function steps.failures(args)
  local causes = {}
  for i, index in ipairs(rq.failed(args.most)) do causes[i] = call('HGET', key('failures'), index) or '' end
  return causes
end

function steps.statuses(args)
  local found = {}
  for i, index in ipairs(args.indexes) do
    found[i] = {rq.status(index) or '', call('HGET', key('failures'), index) or ''}
  end
  return found
end
