-- The files of this folder are joined into one script, which runs one atomic step on one run. See `script.py`.

local run, timestamp = ARGV[2], ARGV[3]
local call = redis.call
local RUNS, ACTIVE, RUN = 'sdgq:runs', 'sdgq:active', 'sdgq:run:' .. run
local steps = {}

local function key(name) return RUN .. ':' .. name end

-- Redis's clock, since those of the machines may disagree.
local function now()
  local time = call('TIME')
  return time[1] + time[2] / 1e6
end
