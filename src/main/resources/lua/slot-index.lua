-- Detects evicted logs where INFO, and so the eviction count, is denied. The index is a sorted set of the logs by
-- their expiry, so a log that is listed but missing was evicted. The seats hash says until when the index itself must
-- exist, and for which epoch: after a loss it starts again. KEYS[1] is the seats, and KEYS[2] the index.
-- luacheck: read globals now, globals index
local index = {}

local function index_expiry(epoch)
  local stored = redis.call('HMGET', KEYS[1], 'indexed-in', 'indexed-until')
  return stored[1] == epoch and tonumber(stored[2]) or nil
end

-- Whether the index, or one of these open logs, has gone before its time.
function index.shows_eviction(logs, epoch)
  if (index_expiry(epoch) or 0) <= now then
    return false
  end
  for _, log in ipairs(logs) do
    if not log.packed and tonumber(redis.call('ZSCORE', KEYS[2], log.key) or 0) > now then
      return true
    end
  end
  return redis.call('EXISTS', KEYS[2]) == 0
end

-- Lists a log that has just been saved with a new expiry, or in a new epoch.
function index.add(log)
  local expiry = index_expiry(log.epoch)
  if not expiry then
    redis.call('DEL', KEYS[2])
  end
  expiry = string.format('%d', math.max(expiry or 0, log.expires))
  redis.call('ZREMRANGEBYSCORE', KEYS[2], '-inf', string.format('%d', now))
  redis.call('ZADD', KEYS[2], string.format('%d', log.expires), log.key)
  redis.call('PEXPIREAT', KEYS[2], expiry)
  redis.call('HSET', KEYS[1], 'indexed-in', log.epoch, 'indexed-until', expiry)
end
