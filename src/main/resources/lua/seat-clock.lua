-- The first part of every script that concerns seats: Redis's time, and what shows that it has lost state.

local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

-- A provider may forbid INFO. A loss then shows only in the roster's epoch and version.
local function info(section, field)
  local text = redis.pcall('INFO', section)
  return type(text) == 'string' and string.match(text, field .. ':(%w+)') or ''
end

local function evictions()
  return info('stats', 'evicted_keys')
end
