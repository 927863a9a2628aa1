-- Grants as many waiting calls as all their limits allow. A call spends in all its logs or in none.
-- MemoryLedger.java behaves exactly the same, and SlotLedger.java describes the request and the reply.
-- KEYS: the seats, the log index, the calls in flight, the queue reports, then one key for each log.
-- ARGV: the epoch, the roster's version, the replica, the request's numbers and, optionally, a queue report.
-- The numbers and the reply are doubles, back to back, in the order of RedisLedger.java: JSON and nested replies
-- would take a sixth of this script's time.
-- luacheck: read globals now evictions report_loss allow_writes_when_full slots index
local epoch, version, replica, request, own_report = unpack(ARGV)
local SEATS, IN_FLIGHT, QUEUES, FIRST_LOG = KEYS[1], KEYS[3], KEYS[4], 5
local CONCURRENCY, SPREAD, LEFT_FOR_OTHERS = -1, -1, -2

local position = 1
local function read(format)
  local from = position
  position = position + 8 * (#format - 1)
  return struct.unpack(format, request, from)
end

local slack, asks, most_in_flight, in_flight, hold_for, lease = read('>dddddd')

allow_writes_when_full(SEATS)

local function save_in_flight()
  if in_flight == 0 then
    redis.call('HDEL', IN_FLIGHT, replica)
    return
  end
  redis.call('HSET', IN_FLIGHT, replica, string.format('%d %d', in_flight, now + hold_for))
  if redis.call('PTTL', IN_FLIGHT) < hold_for then
    redis.call('PEXPIRE', IN_FLIGHT, hold_for)
  end
end

-- A replica reports its calls in flight even to a closed Redis, so that they are known when it opens.
local others_in_flight, may_start = '', math.huge
if hold_for > 0 then
  save_in_flight()
  may_start = most_in_flight - in_flight
  local all = redis.call('HGETALL', IN_FLIGHT)
  for i = 1, #all, 2 do
    local count, expires = string.match(all[i + 1], '(%d+) (%d+)')
    if tonumber(expires) <= now then
      redis.call('HDEL', IN_FLIGHT, all[i])
    elseif all[i] ~= replica then
      others_in_flight, may_start = others_in_flight .. struct.pack('>d', count), may_start - count
    end
  end
end

local seats = redis.call('HMGET', SEATS, 'epoch', 'version', 'open-from', 'open-until', 'evictions', 'lost-in')
local as_known = seats[1] == epoch and seats[2] == version and seats[6] ~= epoch
if not as_known or now < tonumber(seats[3]) or now >= tonumber(seats[4]) then
  return ''
end

-- A span is {window, since, until, allowed to high priority, allowed to others, used}; a fixed one has no window.
local function edge(span)
  return span[1] > 0 and now - span[1] or span[2]
end

local logs, missing = {}, false
for i = FIRST_LOG, #KEYS do
  local keep, interval, settles, spans = read('>dddd')
  local log = slots.open(KEYS[i], keep, epoch)
  for _ = 1, settles do
    slots.settle(log, read('>ddd'))
  end
  log.interval, log.spans = interval, {}
  for j = 1, spans do
    -- A table that is built at its full size is not copied to grow.
    local window, since, until_time, for_high, for_others = read('>ddddd')
    local span = {window, since, until_time, for_high, for_others, 0}
    span[6] = slots.count(log, edge(span))
    log.spans[j] = span
  end
  logs[#logs + 1], missing = log, missing or not log.packed
end

-- A missing log has expired, or was evicted. Then neither granting from it nor reporting it as empty is safe.
local without_info = seats[5] == ''
if without_info and index.shows_eviction(logs, epoch) then
  report_loss(SEATS, epoch)
  return ''
elseif not without_info and missing and asks > 0 and seats[5] ~= evictions() then
  return ''
end

-- Stamps are rounded up, so that requests close in time share one entry among the pending slots.
local grain = math.max(1, math.floor(slack / 16))
local stamp = math.ceil((now + 1 + slack) / grain) * grain

-- In microseconds. A timer that fires a little late does not delay the calls after it.
local function spread_start(log)
  return now * 1000 - log.next_at <= 10000 and log.next_at or now * 1000
end

-- A charge is {log index, cost, slots to leave free}. `column` is where a span has the call's allowance.
local function calls_that_fit(log, charge, column)
  local fits, cost, ahead = math.huge, charge[2], charge[3]
  for _, span in ipairs(log.spans) do
    fits = math.min(fits, math.floor((span[column] - span[6] - ahead) / cost))
  end
  if log.interval > 0 then
    local elapsed = now * 1000 - spread_start(log) - ahead * log.interval
    fits = math.min(fits, math.floor(elapsed / (log.interval * cost)) + 1)
  end
  return log.block and 0 or math.max(0, fits)
end

-- {span, the earliest that one more call can fit, the latest}, or nil if it fits now.
local function find_block(log, charge, column)
  local worst
  if log.interval > 0 and log.next_at > now * 1000 then
    local due = math.ceil(log.next_at / 1000)
    worst = {SPREAD, due, due}
  end
  for j, span in ipairs(log.spans) do
    local most = span[column] - charge[2]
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
  if not worst and charge[3] > 0 and calls_that_fit(log, charge, column) == 0 then
    return {LEFT_FOR_OTHERS, now, now}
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
  local count, high, calls_ahead, needs = read('>dddd')
  local column, charges = high == 1 and 4 or 5, {}
  local granted = math.max(0, math.min(count, may_start - taken - calls_ahead))
  for i = 1, needs do
    charges[i] = {read('>ddd')}
    granted = math.min(granted, calls_that_fit(logs[charges[i][1] + 1], charges[i], column))
  end
  taken = taken + granted

  local blocker, blocking_span, due_in, sure_in = CONCURRENCY, 0, 0, 0
  for _, charge in ipairs(charges) do
    local log, spent = logs[charge[1] + 1], granted * charge[2]
    if granted > 0 then
      slots.spend(log, stamp, spent)
      for _, span in ipairs(log.spans) do
        span[6] = span[6] + spent
      end
      if log.interval > 0 then
        log.next_at = spread_start(log) + spent * log.interval
      end
    end
    if granted < count then
      -- A log that has turned a call away is closed to later ones, or cheap calls would starve a costly one.
      local block = log.block or find_block(log, charge, column)
      log.block = log.block or not too_small(log, charge[2], column) and block
      if block and (blocker == CONCURRENCY or block[2] - now > due_in) then
        blocker, blocking_span, due_in, sure_in = charge[1], block[1], block[2] - now, block[3] - now
      end
    end
  end
  reply[#reply + 1] = struct.pack('>ddddd', granted, blocker, blocking_span, due_in, sure_in)
end

for _, log in ipairs(logs) do
  if slots.save(log) and without_info then
    index.add(log)
  end
  reply[#reply + 1] = struct.pack('>dd', log.created_at, log.total)
  for _, span in ipairs(log.spans) do
    reply[#reply + 1] = struct.pack('>d', span[6])
  end
end

if hold_for > 0 and taken > 0 then
  in_flight = in_flight + taken
  save_in_flight()
end
reply[#reply + 1] = struct.pack('>d', #others_in_flight / 8) .. others_in_flight

-- A stored queue report is its expiry, followed by bytes that only the replicas read.
if own_report then
  if own_report ~= '' then
    redis.call('HSET', QUEUES, replica, struct.pack('>d', now + lease) .. own_report)
    redis.call('PEXPIRE', QUEUES, lease)
  end
  local all = redis.call('HGETALL', QUEUES)
  for i = 1, #all, 2 do
    local own, stored = all[i] == replica, all[i + 1]
    if (own and own_report == '') or struct.unpack('>d', stored) <= now then
      redis.call('HDEL', QUEUES, all[i])
    elseif not own then
      reply[#reply + 1] = struct.pack('>d', #stored - 8) .. string.sub(stored, 9)
    end
  end
end
return table.concat(reply)
