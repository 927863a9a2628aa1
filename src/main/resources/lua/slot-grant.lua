-- Grants as many waiting calls as all their limits allow. A call spends in all its logs or in none.
-- KEYS: the seats, the places, then one key for each log. ARGV: the epoch, the roster's version, the owner of the
-- places if they are limited, and the request's numbers. Those and the reply are doubles, back to back, as
-- RedisLedger.java orders them: JSON and nested replies would take a sixth of this script's time.
-- MemoryLedger.java is its twin.
-- luacheck: read globals now evictions slots

local epoch, version, owner, request = unpack(ARGV)
local PLACES, SPREAD = -1, -1

local position = 1
local function read(format)
  local from = position
  position = position + 8 * (#format - 1)
  return struct.unpack(format, request, from)
end

local slack, asks, most_places, held, hold_for = read('>ddddd')

-- A replica reports its calls in flight even to a closed Redis, so that they are known when it opens.
local others, free_places = '', math.huge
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
if owner ~= '' then
  hold_places()
  free_places = most_places - held
  local all = redis.call('HGETALL', KEYS[2])
  for i = 1, #all, 2 do
    local count, expires = string.match(all[i + 1], '(%d+) (%d+)')
    if tonumber(expires) <= now then
      redis.call('HDEL', KEYS[2], all[i])
    elseif all[i] ~= owner then
      others, free_places = others .. struct.pack('>d', count), free_places - count
    end
  end
end

local seats = redis.call('HMGET', KEYS[1], 'epoch', 'version', 'open-from', 'open-until', 'evictions')
if seats[1] ~= epoch or seats[2] ~= version or now < tonumber(seats[3]) or now >= tonumber(seats[4]) then
  return ''
end

-- A span is {window, since, until, allowed to high priority, allowed to others, used}; a fixed one has no window.
local function edge(span)
  return span[1] > 0 and now - span[1] or span[2]
end

local logs, missing = {}, false
for i = 1, #KEYS - 2 do
  local keep, interval, settles, spans = read('>dddd')
  local log = slots.open(KEYS[i + 2], keep, epoch)
  for _ = 1, settles do
    slots.settle(log, read('>ddd'))
  end
  log.interval, log.spans = interval, {}
  for j = 1, spans do
    local span = {read('>ddddd')}
    span[6] = slots.count(log, edge(span))
    log.spans[j] = span
  end
  logs[i], missing = log, missing or not log.packed
end
if missing and asks > 0 and seats[5] ~= evictions() then
  return ''
end

local grain = math.max(1, math.floor(slack / 16))
local stamp = math.ceil((now + 1 + slack) / grain) * grain

-- A timer that fires a little late does not lose its turn. In microseconds.
local function spread_start(log)
  return now * 1000 - log.next_at <= 10000 and log.next_at or now * 1000
end

local function room(log, cost, column)
  local fits = math.huge
  for _, span in ipairs(log.spans) do
    fits = math.min(fits, math.floor((span[column] - span[6]) / cost))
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
    if span[6] > most then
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

local reply, taken = {struct.pack('>d', stamp)}, 0
for _ = 1, asks do
  local cost, count, high, needs = read('>dddd')
  local column, indexes = high == 1 and 4 or 5, {}
  local granted = math.max(0, math.min(count, free_places - taken))
  for i = 1, needs do
    indexes[i] = read('>d')
    granted = math.min(granted, room(logs[indexes[i] + 1], cost, column))
  end
  taken = taken + granted
  local blocker, blocking_span, due_in, sure_in = PLACES, 0, 0, 0
  for _, index in ipairs(indexes) do
    local log = logs[index + 1]
    if granted > 0 then
      slots.spend(log, stamp, granted * cost)
      for _, span in ipairs(log.spans) do
        span[6] = span[6] + granted * cost
      end
      if log.interval > 0 then
        log.next_at = spread_start(log) + granted * cost * log.interval
      end
    end
    if granted < count then
      -- A log that has turned a call away is closed to later ones, or cheap calls would starve a costly one.
      local block = log.block or obstacle(log, cost, column)
      log.block = log.block or not too_small(log, cost, column) and block
      if block and (blocker == PLACES or block[2] - now > due_in) then
        blocker, blocking_span, due_in, sure_in = index, block[1], block[2] - now, block[3] - now
      end
    end
  end
  reply[#reply + 1] = struct.pack('>ddddd', granted, blocker, blocking_span, due_in, sure_in)
end

for _, log in ipairs(logs) do
  slots.save(log)
  reply[#reply + 1] = struct.pack('>dd', log.born, log.total)
  for _, span in ipairs(log.spans) do
    reply[#reply + 1] = struct.pack('>d', span[6])
  end
end
if owner ~= '' and taken > 0 then
  held = held + taken
  hold_places()
end
return table.concat(reply) .. others
