-- The first part of every cache script. A mark stands for a path, a tag or the whole upstream, and says when Redis
-- began to track it (born) and when it was last purged. A list of marks is their names with spaces between.
-- Times are Redis's microseconds; lengths of time are milliseconds.
-- ARGV: the marks' key prefix, the upstream's own mark, and how long a purge is remembered at least.
-- luacheck: ignore 211
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local prefix, upstream, horizon = ARGV[1], ARGV[2], tonumber(ARGV[3])

local function digits(number)
  return string.format('%.0f', number)
end

-- A key of another type cannot be read, which makes it a miss.
local function fields(key, ...)
  local values = redis.pcall('HMGET', key, ...)
  if values.err then
    redis.call('DEL', key)
    return {}
  end
  return values
end

local function mark(name)
  local values = fields(prefix .. name, 'born', 'purged')
  return tonumber(values[1]) or math.huge, tonumber(values[2]) or 0
end

local function keep(name, millis)
  if mark(name) == math.huge then
    redis.call('HSET', prefix .. name, 'born', digits(now))
  end
  if redis.call('PTTL', prefix .. name) < millis then
    redis.call('PEXPIRE', prefix .. name, digits(millis + horizon / 4))
  end
end

-- Whether something that was current at `since` still is. A missing mark means no purge only if Redis has had the
-- upstream's mark all the while, and would still remember one.
local function verdict(marks, since)
  for name in string.gmatch(marks, '%S+') do
    local _, purged = mark(name)
    if purged > since then
      return 'PURGED'
    end
  end
  return mark(upstream) <= since and now - since < horizon * 1000 and 'SOUND' or 'UNKNOWN'
end

keep(upstream, horizon)
