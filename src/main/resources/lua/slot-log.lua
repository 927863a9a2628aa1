-- A log of spent slots: one sorted set, however many windows look at it. SlotLog.java behaves exactly the same.
--
-- A slot is first pending, with a stamp by which its call will surely have arrived, and counts in every window.
-- It settles when its replica reports an earlier time of arrival, or when the stamp passes. Settled slots are entries
-- whose score is the stamp and whose member is the number of slots settled before. So one look-up counts a window, and
-- removing an entry moves its slots to the entry before instead of losing them.
-- All else is in one member with the score -1, so that the log is evicted or expires whole: the totals, the pending
-- slots, and the marks, which say how many slots of each source have been written back.
-- luacheck: read globals now, globals slots

local slots = {}

local THIN_ABOVE, THIN_TO, TRIM_EVERY = 4096, 128, 32

local function whole(number)
  return string.format('%d', number)
end

local function append(log, stamp, count)
  if count > 0 and stamp > log.last then
    local added = log.added
    added[#added + 1], added[#added + 2] = whole(stamp), whole(log.settled)
    log.last, log.appends = stamp, log.appends + 1
    log.trim = log.trim or log.appends % TRIM_EVERY == 0
  end
  log.settled, log.changed = log.settled + count, true
end

-- Reads a log, and settles the pending slots whose stamp has passed.
function slots.open(key, keep, epoch)
  local packed = redis.call('ZRANGE', key, '0', '0')[1]
  local head = packed and cmsgpack.unpack(packed) or {epoch, now, 0, 0, 0, 0, 0, 0, {}, {}}
  -- One constructor, because a table that grows field by field is rehashed several times.
  local log = {
    key = key, keep = keep, packed = packed, added = {}, waiting = 0, changed = false, trim = false, moved = false,
    epoch = head[1], created_at = head[2], total = head[3], settled = head[4], last = head[5], appends = head[6],
    expires = head[7], next_at = head[8], pending = head[9], marks = head[10],
  }
  if log.epoch ~= epoch then
    -- The log has survived a loss. A snapshot of it from the old epoch must add only the slots beyond this total.
    log.marks[log.epoch .. ':' .. whole(log.created_at)] = {log.total, now}
    log.epoch, log.created_at, log.changed, log.moved = epoch, now, true, true
  end
  local pending = log.pending
  while pending[1] and pending[1] <= now do
    append(log, pending[1], pending[2])
    table.remove(pending, 2)
    table.remove(pending, 1)
  end
  for i = 2, #pending, 2 do
    log.waiting = log.waiting + pending[i]
  end
  return log
end

-- Ends `count` of the slots pending under `stamp`: they count from `age` ago, or that is -1 and they are refunded.
function slots.settle(log, stamp, count, age)
  local pending = log.pending
  for i = 1, #pending, 2 do
    if pending[i] == stamp then
      count = math.min(count, pending[i + 1])
      pending[i + 1], log.waiting, log.changed = pending[i + 1] - count, log.waiting - count, true
      if age >= 0 then
        append(log, now + 1 - age, count)
      end
      if pending[i + 1] == 0 then
        table.remove(pending, i + 1)
        table.remove(pending, i)
      end
      return
    end
  end
end

function slots.spend(log, stamp, count)
  local pending = log.pending
  local at = #pending - 1
  while at > 0 and pending[at] > stamp do
    at = at - 2
  end
  if pending[at] == stamp then
    pending[at + 1] = pending[at + 1] + count
  else
    table.insert(pending, at + 2, stamp)
    table.insert(pending, at + 3, count)
  end
  log.waiting, log.total, log.changed = log.waiting + count, log.total + count, true
end

-- How many slots are pending or stamped after `edge`.
function slots.count(log, edge)
  if log.last <= edge then
    return log.waiting
  end
  local before = log.packed
    and redis.call('ZRANGEBYSCORE', log.key, whole(math.max(0, edge + 1)), '+inf', 'LIMIT', '0', '1')[1]
  local added, i = log.added, 1
  while not before do
    before = tonumber(added[i]) > edge and added[i + 1]
    i = i + 2
  end
  return log.waiting + log.settled - before
end

-- The stamp of the newest slot that must leave before at most `most` remain; nil if that is a pending one.
function slots.stamp_leaving(log, edge, most)
  if log.waiting > most then
    return nil
  end
  local target = log.settled - (most - log.waiting)
  for i = #log.added - 1, 1, -2 do
    if tonumber(log.added[i + 1]) < target then
      return tonumber(log.added[i])
    end
  end
  local low = redis.call('ZCOUNT', log.key, '-inf', whole(math.max(-1, edge)))
  local first = redis.call('ZRANGE', log.key, low, low, 'WITHSCORES')
  local stamp, high = first[2], low + math.min(target - first[1] - 1, 2 * THIN_ABOVE)
  while low < high do
    local middle = math.ceil((low + high) / 2)
    local entry = redis.call('ZRANGE', log.key, middle, middle, 'WITHSCORES')
    if entry[1] and tonumber(entry[1]) < target then
      low, stamp = middle, entry[2]
    else
      high = middle - 1
    end
  end
  return tonumber(stamp)
end

local function flush(log)
  for i = 1, #log.added, 1000 do
    redis.call('ZADD', log.key, unpack(log.added, i, math.min(i + 999, #log.added)))
  end
  log.added = {}
end

-- Takes the entries from `stamp` on out of the log, as {stamp, count}.
local function take_from(log, stamp)
  flush(log)
  local flat, entries = redis.call('ZRANGEBYSCORE', log.key, whole(stamp), '+inf', 'WITHSCORES'), {}
  for i = 1, #flat, 2 do
    entries[#entries + 1] = {tonumber(flat[i + 1]), (flat[i + 2] or log.settled) - flat[i]}
  end
  redis.call('ZREMRANGEBYSCORE', log.key, whole(stamp), '+inf')
  log.settled, log.last = tonumber(flat[1] or log.settled), math.min(log.last, stamp - 1)
  return entries
end

-- Adds settled slots, as {stamp, count}, anywhere in the past.
function slots.insert(log, entries)
  local oldest = now
  for _, entry in ipairs(entries) do
    oldest = math.min(oldest, entry[1])
  end
  for _, entry in ipairs(take_from(log, oldest)) do
    entries[#entries + 1] = entry
  end
  table.sort(entries, function(a, b) return a[1] < b[1] end)
  for _, entry in ipairs(entries) do
    append(log, entry[1], entry[2])
  end
end

-- Moves old slots to a neighbour that is later by at most 1/128 of its age, which bounds the log's size.
local function thin(log)
  local entries, from, carried = take_from(log, 0), nil, 0
  for i, entry in ipairs(entries) do
    local later = entries[i + 1]
    from, carried = from or entry[1], carried + entry[2]
    if not later or (later[1] - from) * THIN_TO > now - later[1] then
      append(log, entry[1], carried)
      from, carried = nil, 0
    end
  end
end

-- Returns whether it stored the log with a new expiry or in a new epoch.
function slots.save(log)
  local expires = math.max(log.pending[#log.pending - 1] or 0, log.last, math.ceil(log.next_at / 1000)) + log.keep
  local renew = expires > log.expires
  if not log.changed and not (renew and log.packed) then
    return false
  end
  if log.trim then
    redis.call('ZREMRANGEBYSCORE', log.key, '0', whole(now - log.keep))
    if redis.call('ZCARD', log.key) > THIN_ABOVE then
      thin(log)
    end
  end
  if renew then
    log.expires = math.max(expires, now) + 1000
  end
  for source, mark in pairs(log.marks) do
    log.marks[source] = mark[2] + log.keep + 60000 > now and mark or nil
  end
  local packed = cmsgpack.pack({
    log.epoch, log.created_at, log.total, log.settled, log.last, log.appends, log.expires, log.next_at,
    log.pending, log.marks,
  })
  log.added[#log.added + 1], log.added[#log.added + 2] = '-1', packed
  flush(log)
  if log.packed and log.packed ~= packed then
    redis.call('ZREM', log.key, log.packed)
  end
  if renew then
    redis.call('PEXPIREAT', log.key, whole(log.expires))
  end
  return renew or log.moved
end
