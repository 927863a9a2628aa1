-- Stores one process's totals for one upstream and day. They are totals, not increments, so a batch may be repeated,
-- come late or be sent again to an emptied Redis.
-- KEYS: the hash of counts; the rankings of callers, routes and cache entries; two HyperLogLogs; a scratch key.
-- ARGV: seconds to keep; the process; the batch as JSON; the two HyperLogLogs, each empty if it has not changed.
-- Returns 1 if Redis had heard from this process before.
local counts, process, batch = KEYS[1], ARGV[2], cjson.decode(ARGV[3])

-- Fields that start with '#' are bookkeeping. They share the hash so that an eviction takes all or nothing.
local function rank(ranking, member, more)
  if more > 0 then
    local total = redis.call('HINCRBY', counts, '#' .. ranking .. ':' .. member, more)
    redis.call('ZADD', KEYS[ranking], total, member)
  end
end

local function sum(numbers)
  local total = 0
  for _, number in ipairs(numbers) do
    total = total + number
  end
  return total
end

local known = 1 - redis.call('HSET', counts, '#' .. process, 1)

for _, row in ipairs(batch.rows) do
  local field = cjson.encode({ process, row.route, row.caller })
  local stored = cjson.decode(redis.call('HGET', counts, field) or '[0]')
  if sum(row.counts) > sum(stored) then
    redis.call('HSET', counts, field, cjson.encode(row.counts))
    rank(2, row.caller, row.counts[1] - stored[1])
    rank(3, row.route, row.counts[1] - stored[1])
  end
end

for entry, hits in pairs(batch.entries) do
  local field = '#' .. process .. ':' .. entry
  local stored = tonumber(redis.call('HGET', counts, field) or 0)
  if hits > stored then
    redis.call('HSET', counts, field, hits)
    rank(4, entry, hits - stored)
  end
end
redis.call('ZREMRANGEBYRANK', KEYS[4], 0, -1001)

for i = 4, 5 do
  if ARGV[i] ~= '' then
    redis.call('SET', KEYS[7], ARGV[i], 'EX', 1)
    redis.call('PFMERGE', KEYS[i + 1], KEYS[7])
    redis.call('DEL', KEYS[7])
  end
end

for i = 1, 6 do
  redis.call('EXPIRE', KEYS[i], ARGV[1])
end
return known
