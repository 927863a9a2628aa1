-- The operations on the index of used keys, which RedisKeyIndex.java describes. ARGV[1] names one.
-- luacheck: read globals INDEX FEED DUE PLACES DAY millis clock keep_for open_index start_recovery index
-- luacheck: read globals allow_writes_when_full

-- Removes expired entries, looking at about `count`. Each call goes on where the last one stopped.
local function sweep(count)
  local page = redis.call('HSCAN', INDEX, redis.call('HGET', INDEX, 'cursor') or 0, 'COUNT', count)
  redis.call('HSET', INDEX, 'cursor', page[1])
  for i = 1, #page[2], 2 do
    local field, value = page[2][i], page[2][i + 1]
    if #field == 8 and struct.unpack('>I4', value, 9) * 1000 <= millis then
      redis.call('HDEL', INDEX, field)
      redis.call('HINCRBY', INDEX, 'lost', 12 - #value)
    end
  end
end

-- Whether neither of the due list's two keys has been lost. `listed` is too low only if the index itself was.
local function due_list_is_whole(listed)
  local size = redis.call('ZCARD', DUE)
  if size > listed then
    redis.call('HSET', INDEX, 'listed', size)
  end
  return size >= listed and size == redis.call('HLEN', PLACES)
end

local function follow(id, position, most, complete)
  local meta = redis.call('HMGET', INDEX, 'id', 'seq', 'lost', 'complete-at', 'listed')
  if not due_list_is_whole(tonumber(meta[5] or 0)) then
    -- What is left would hide what is missing. The scan that follows a recovery lists every record again.
    redis.call('DEL', DUE, PLACES)
    redis.call('HDEL', INDEX, 'listed', 'complete-at')
    return start_recovery()
  end
  local seq = tonumber(meta[2] or 0)
  local behind, news = seq - position, {}
  local continues = meta[1] == id and behind >= 0 and (behind == 0 or behind <= redis.call('LLEN', FEED))
  if continues and behind > 0 then
    news = redis.call('LRANGE', FEED, -behind, math.min(-1, most - behind - 1))
    keep_for(FEED, DAY)
  end
  if complete then
    redis.call('HSET', INDEX, 'complete-at', millis)
  end
  sweep(10 + 2 * #news)
  keep_for(INDEX, DAY)
  return {meta[1], continues and position + #news or seq, continues and 1 or 0, table.concat(news),
    tonumber(meta[3] or 0), millis - (meta[4] or 0)}
end

local function page(cursor, count)
  local found, entries = redis.call('HSCAN', INDEX, cursor, 'COUNT', count), {}
  for i = 1, #found[2], 2 do
    if #found[2][i] == 8 then
      entries[#entries + 1] = found[2][i] .. found[2][i + 1]:sub(1, 12)
    end
  end
  return {found[1], table.concat(entries)}
end

local function add(packed, with_records)
  local entries = {}
  for at = 1, #packed, 20 do
    entries[#entries + 1] = packed:sub(at, at + 19)
  end
  if not with_records then
    redis.call('HSET', INDEX, 'restored-at', millis)
  end
  -- Restored entries skip the feed; a new id has the other replicas read the whole index again.
  if index(entries, with_records) > 0 and not with_records then
    redis.call('HSET', INDEX, 'id', clock[1] .. '.' .. clock[2])
  end
  return 0
end

allow_writes_when_full()
if not open_index() then
  return start_recovery()
elseif ARGV[1] == 'follow' then
  return follow(ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5] == '1')
elseif ARGV[1] == 'page' then
  return page(ARGV[2], ARGV[3])
elseif ARGV[1] == 'scan' then
  return redis.call('SCAN', ARGV[2], 'MATCH', ARGV[3], 'COUNT', ARGV[4])
end
return add(ARGV[2], ARGV[1] == 'add')
