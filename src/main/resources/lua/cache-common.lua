-- The first part of every cache script. A purge tag stands for a path, a tag or the whole upstream. Its hash holds when
-- Redis began to track it (born) and when it was last purged. A list of tags is their names with spaces between.
-- Times are Redis's microseconds; lengths of time are milliseconds.
-- KEYS: the script's own, then the key of every tag that it may touch.
-- ARGV: the tags' key prefix, the upstream's own tag, and the least time for which a purge is remembered.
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

local function tagTimes(name)
  local values = fields(prefix .. name, 'born', 'purged')
  return tonumber(values[1]) or math.huge, tonumber(values[2]) or 0
end

local function retain(name, millis)
  if tagTimes(name) == math.huge then
    redis.call('HSET', prefix .. name, 'born', digits(now))
  end
  if redis.call('PTTL', prefix .. name) < millis then
    redis.call('PEXPIRE', prefix .. name, digits(millis + horizon / 4))
  end
end

-- PURGED if one of the tags was purged after `since`, SOUND if none was, UNKNOWN if Redis cannot tell. A missing tag
-- proves that there was no purge only if Redis has had the upstream's tag all the while, and would still remember one.
local function purgeState(tags, since)
  for name in string.gmatch(tags, '%S+') do
    local _, purged = tagTimes(name)
    if purged > since then
      return 'PURGED'
    end
  end
  return tagTimes(upstream) <= since and now - since < horizon * 1000 and 'SOUND' or 'UNKNOWN'
end

retain(upstream, horizon)
