-- The first part of every script that depends on the roster: Redis's time, and the signs that it has lost state.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- Empty where INFO is denied.
local function info(section, field)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and string.match(text, field .. ':(%w+)') or ''
end

local function evictions()
  return info('stats', 'evicted_keys')
end

-- Closes Redis until a replica has started a new epoch.
local function report_loss(seats, epoch)
  redis.call('HSET', seats, 'lost-in', epoch, 'open-until', 0)
end

-- A full Redis refuses a script's writes only until one has succeeded, and it never refuses a deletion. Scripts whose
-- keys are small and expire call this first, so that a full Redis does not look like one that is away.
local function allow_writes_when_full(seats)
  redis.call('HDEL', seats, '')
end
