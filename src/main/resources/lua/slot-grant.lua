-- Grants as many waiting calls as all their limits allow. A call spends in all its logs or in none.
-- KEYS: the seats, the places, then one key for each log. ARGV[1]: the request, as RedisLedger.java writes it.
-- MemoryLedger.java is its twin.
-- luacheck: read globals now evictions slots

local epoch, version, slack, places, wanted, asks = unpack(cjson.decode(ARGV[1]))
local PLACES, SPREAD = -1, -1

-- A replica reports its calls in flight even to a closed Redis, so that they are known when it opens.
local owner, most_places, held, hold_for = unpack(places)
local others, free_places = {}, math.huge
local function hold_places()
  if held == 0 then
    redis.call('HDEL', KEYS[2], owner)
    return
  end
  redis.call('HSET', KEYS[2], owner, string.format('%d %d', held, now + hold_for))
  if redis.call('PTTL', KEYS[2]) < hold_for then
    redis.call('PEXPIRE', KEYS[2], hold_for)
  end
end
if owner then
  hold_places()
  free_places = most_places - held
  local all = redis.call('HGETALL', KEYS[2])
  for i = 1, #all, 2 do
    local count, expires = string.match(all[i + 1], '(%d+) (%d+)')
    if tonumber(expires) <= now then
      redis.call('HDEL', KEYS[2], all[i])
    elseif all[i] ~= owner then
      others[#others + 1], free_places = tonumber(count), free_places - count
    end
  end
end

local seats = redis.call('HMGET', KEYS[1], 'epoch', 'version', 'open-from', 'open-until', 'evictions')
if seats[1] ~= epoch or seats[2] ~= version or now < tonumber(seats[3]) or now >= tonumber(seats[4]) then
  return {}
end

-- A span is {window, since, until, allowed to high priority, allowed to others}; a fixed one has no window.
local function edge(span)
  return span[1] > 0 and now - span[1] or span[2]
end

local logs, missing = {}, false
for i, want in ipairs(wanted) do
  local log = slots.open(KEYS[i + 2], want[1], epoch)
  log.interval, log.spans, log.used = want[2], want[3], {}
  slots.settle(log, want[4])
  for j, span in ipairs(log.spans) do
    log.used[j] = slots.count(log, edge(span))
  end
  logs[i], missing = log, missing or not log.packed
end
if missing and #asks > 0 and seats[5] ~= evictions() then
  return {}
end

local grain = math.max(1, math.floor(slack / 16))
local stamp = math.ceil((now + 1 + slack) / grain) * grain

-- A timer that fires a little late does not lose its turn. In microseconds.
local function spread_start(log)
  return now * 1000 - log.next_at <= 10000 and log.next_at or now * 1000
end

local function room(log, cost, column)
  local fits = math.huge
  for j, span in ipairs(log.spans) do
    fits = math.min(fits, math.floor((span[column] - log.used[j]) / cost))
  end
  if log.interval > 0 then
    fits = math.min(fits, math.floor((now * 1000 - spread_start(log)) / (log.interval * cost)) + 1)
  end
  return log.block and 0 or math.max(0, fits)
end

-- {span, the earliest that one more call can fit, the latest}, or nil if it fits now.
local function obstacle(log, cost, column)
  local worst
  if log.interval > 0 and log.next_at > now * 1000 then
    local due = math.ceil(log.next_at / 1000)
    worst = {SPREAD, due, due}
  end
  for j, span in ipairs(log.spans) do
    local most = span[column] - cost
    if log.used[j] > most then
      local due, sure = span[3], span[3]
      if span[1] > 0 then
        local leaving = most >= 0 and slots.stamp_leaving(log, edge(span), most)
        due, sure = (leaving or now) + span[1], (leaving or stamp) + span[1]
      end
      if not worst or due > worst[2] then
        worst = {j - 1, due, sure}
      end
    end
  end
  return worst
end

local function too_small(log, cost, column)
  for _, span in ipairs(log.spans) do
    if span[column] > 0 and span[column] < cost then
      return true
    end
  end
  return false
end

local answers, taken = {}, 0
for a, ask in ipairs(asks) do
  local cost, count, column, indexes = ask[1], ask[2], ask[3] and 4 or 5, ask[4]
  local granted = math.max(0, math.min(count, free_places - taken))
  for _, index in ipairs(indexes) do
    granted = math.min(granted, room(logs[index + 1], cost, column))
  end
  taken = taken + granted
  local answer = {granted, PLACES, 0, 0, 0}
  for _, index in ipairs(indexes) do
    local log = logs[index + 1]
    if granted > 0 then
      slots.spend(log, stamp, granted * cost)
      for j = 1, #log.used do
        log.used[j] = log.used[j] + granted * cost
      end
      if log.interval > 0 then
        log.next_at = spread_start(log) + granted * cost * log.interval
      end
    end
    if granted < count then
      -- A log that has turned a call away is closed to later ones, or cheap calls would starve a costly one.
      local block = log.block or obstacle(log, cost, column)
      log.block = log.block or not too_small(log, cost, column) and block
      if block and (answer[2] == PLACES or block[2] - now > answer[4]) then
        answer = {granted, index, block[1], block[2] - now, block[3] - now}
      end
    end
  end
  answers[a] = answer
end

local readings = {}
for i, log in ipairs(logs) do
  slots.save(log)
  readings[i] = {log.born, log.total, unpack(log.used)}
end
if owner and taken > 0 then
  held = held + taken
  hold_places()
end
return {stamp, answers, readings, others}
