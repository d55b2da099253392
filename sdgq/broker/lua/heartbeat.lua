-- A worker's heartbeat. It is a script of its own, which belongs to no run, and is given RQ's keys by `rq.py`.

local call = redis.call
local worker, executions, suspended, turn, workers = unpack(KEYS)
local seconds, turn_milliseconds, status, fields = unpack(ARGV)

call('HSET', worker, 'sdgq', status, unpack(cjson.decode(fields)))
call('EXPIRE', worker, seconds)
call('EXPIRE', executions, seconds)
-- The set of all workers, and that of each queue which this one serves.
for i = 5, #KEYS do call('SADD', KEYS[i], worker) end

local has_turn = call('SET', turn, worker, 'NX', 'PX', turn_milliseconds) and 1 or 0
return {call('EXISTS', suspended), call('SCARD', workers), has_turn}
