-- The first part of every script on idempotency records. docs/storage.md describes the keys and their fields.
-- KEYS: the seven below, then a record and its lease for each id.

local SEATS, RUNNING, UNKNOWN, DUE, INDEX, FEED, PLACES = unpack(KEYS, 1, 7)
local clock = redis.call('TIME')
local millis = clock[1] * 1000 + math.floor(clock[2] / 1000)

local DAY, FEED_LENGTH, LONGEST_LEASE = 86400000, 50000, 60000
local STATE_RANK = {running = 0, unknown = 10, free = 20, executed = 30, answered = 40}
local LOST_RANK, CANCELLING_RANK = 7, 60

-- An entry of the index is a stamp times four plus one of these, an expiry in seconds, and '!' if its record is lost.
local USED_WAITING, USED_SENT, USED_FREE, USED_EXECUTED = 0, 1, 2, 3

local function record_keys(i)
  return KEYS[6 + 2 * i], KEYS[7 + 2 * i]
end

local function keep_for(key, ttl)
  if redis.call('PTTL', key) < ttl then
    redis.call('PEXPIRE', key, ttl + 60000)
  end
end

-- A full Redis refuses only a script's first write, and never refuses a delete.
local function allow_writes_when_full()
  redis.call('HDEL', INDEX, 'none')
end

-- Makes every replica write back what it knows before another key is claimed. The roster stays, since a replica that
-- starts meanwhile would take a Redis without one for new, and wait for nobody.
local function start_recovery()
  local epoch = redis.call('HGET', SEATS, 'epoch')
  if epoch then
    allow_writes_when_full()
    redis.call('HSET', SEATS, 'lost-in', epoch, 'open-until', 0)
  end
  return redis.status_reply('UNSETTLED')
end

-- False if the index has vanished since it was opened in this epoch, which shows an eviction without INFO.
local function open_index()
  local seats = redis.call('HMGET', SEATS, 'epoch', 'indexed')
  local opened = seats[1] and seats[1] == seats[2]
  local exists = redis.call('HEXISTS', INDEX, 'id') == 1
  if opened then
    return exists
  end
  if not exists then
    allow_writes_when_full()
    redis.call('HSET', INDEX, 'id', clock[1] .. '.' .. clock[2])
    keep_for(INDEX, DAY)
  end
  if seats[1] then
    allow_writes_when_full()
    redis.call('HSET', SEATS, 'indexed', seats[1])
  end
  return true
end

-- Adds 20-byte entries to the index, unless it has later ones. Entries for records in Redis also go to the feed.
local function index(entries, with_records)
  if #entries == 0 then
    return 0
  end
  local fields, changes, news, lost, expiry = {}, {}, {}, 0, 0
  for i, entry in ipairs(entries) do
    fields[i] = entry:sub(1, 8)
  end
  local olds, latest = redis.call('HMGET', INDEX, unpack(fields)), {}
  for i, entry in ipairs(entries) do
    local order, expires = struct.unpack('>dI4', entry, 9)
    local old, value = latest[fields[i]] or olds[i], entry:sub(9)
    local old_order = old and struct.unpack('>d', old) or -1
    local free = order % 4 == USED_FREE
    -- A key that was freed before it was ever sent needs no entry.
    if order > old_order and (old or not (free and with_records)) or order == old_order and with_records then
      value = (with_records or free or order % 4 == USED_WAITING) and value or value .. '!'
      lost = lost + #value - (old and #old or 12)
      changes[#changes + 1], changes[#changes + 2], latest[fields[i]] = fields[i], value, value
      news[#news + 1], expiry = entry, math.max(expiry, expires)
    end
  end
  if #news > 0 then
    redis.call('HSET', INDEX, unpack(changes))
    keep_for(INDEX, math.max(DAY, expiry * 1000 - millis))
    if lost ~= 0 then
      redis.call('HINCRBY', INDEX, 'lost', lost)
    end
    if with_records then
      redis.call('HINCRBY', INDEX, 'seq', #news)
      local length = redis.call('RPUSH', FEED, unpack(news))
      if length == #news then
        redis.call('PEXPIRE', FEED, DAY)
      elseif length > FEED_LENGTH then
        redis.call('LTRIM', FEED, 1000 - FEED_LENGTH, -1)
      end
    end
  end
  return #news
end

-- Returns phase, rank and revision. The first release changes `state` and `owner` and leaves `phase` as it
-- was, so `phase` repeats both and counts only as far as they still agree.
local function progress(state, owner, phase)
  local its_state, name, rank, revision, its_owner = string.match(phase or '', '^(%a+) (%a+) (%d+) (%d+) (.*)$')
  if its_owner ~= owner then
    return '', STATE_RANK[state], 0
  elseif its_state ~= state then
    return '', math.max(STATE_RANK[state], tonumber(rank)), revision + 1
  end
  return name, tonumber(rank), tonumber(revision)
end

-- The record as RedisRecordStore.parse reads it, or nil. Where the index knows more than the record, it decides; the
-- second result is then the index's entry.
local function read(i, field, with_answer)
  local key, lease = record_keys(i)
  local f = redis.call('HMGET', key, 'state', 'owner', 'stamp', 'fingerprint', 'first-sent', 'resend-until', 'call',
    'phase', 'facts', 'due', with_answer and 'answer' or 'none', 'claimed-at')
  local record
  if f[1] then
    local name, rank, revision = progress(f[1], f[2], f[8])
    record = {f[1], f[2], f[3], f[4], f[5], f[6], f[7] or '', f[11] or '', redis.call('PTTL', key), name, rank,
      revision, name ~= '' and f[10] or '', (name ~= '' or revision > 0) and f[9] or '',
      f[1] == 'running' and redis.call('GET', lease) == f[2] and 1 or 0}
    if rank >= STATE_RANK.executed and f[1] ~= 'unknown' and f[1] ~= 'free' then
      return record
    end
  end
  local entry = redis.call('HGET', INDEX, field)
  if not entry then
    return record
  end
  local order, expires = struct.unpack('>dI4', entry)
  local stamp, executed, ttl = math.floor(order / 4), order % 4 == USED_EXECUTED, expires * 1000 - millis
  local own = record and math.max(tonumber(f[3]), tonumber(f[5]), tonumber(f[12] or 0)) or -1
  if order % 4 == USED_FREE and stamp >= own and record and record[1] == 'running' and record[13] ~= '' then
    -- A deferred call was withdrawn, and then an older copy of it was written back.
    return {'free', f[2], stamp, '', stamp, 0, '', '', ttl, 'free', STATE_RANK.free, record[12] + 1, '', '', 0}
  end
  if ttl <= 0 or not (executed or order % 4 == USED_SENT) or stamp < own
    or stamp == own and not (executed and record[11] < CANCELLING_RANK) then
    return record
  end
  return {executed and 'executed' or 'unknown', string.format('lost:%d', stamp), stamp, '', stamp, 0, '', '', ttl,
    executed and 'executed' or 'lost', executed and STATE_RANK.executed or LOST_RANK, 0, '', '', 0}, entry
end

-- Changes to the sorted sets wait for `save_sets`, which makes one command of each kind for all the script's records.
local function changes_to(key)
  return {key = key, added = {}, removed = {}, ttl = 0}
end

local running_set, unknown_set, due_set = changes_to(RUNNING), changes_to(UNKNOWN), changes_to(DUE)

local function file_in(set, member, score, ttl, was_filed)
  if score then
    local added = set.added
    added[#added + 1], added[#added + 2], set.ttl = score, member, math.max(set.ttl, ttl)
  elseif was_filed then
    set.removed[#set.removed + 1] = member
  end
end

local function save_sets()
  for _, set in ipairs({running_set, unknown_set, due_set}) do
    local growth = 0
    if #set.added > 0 then
      growth = redis.call('ZADD', set.key, unpack(set.added))
      keep_for(set.key, set.ttl)
    end
    if #set.removed > 0 then
      growth = growth - redis.call('ZREM', set.key, unpack(set.removed))
    end
    -- The index counts the due list's members, so that an eviction of the list shows.
    if set == due_set and growth ~= 0 then
      redis.call('HINCRBY', INDEX, 'listed', growth)
      keep_for(INDEX, DAY)
    end
  end
end

local any_places

-- The due list sorts its members as text. PLACES finds the member of a record that is gone.
local function file_due(id, place, ttl, was_filed)
  if any_places == nil then
    any_places = redis.call('EXISTS', PLACES) == 1
  end
  local old = any_places and (was_filed or place ~= '') and redis.call('HGET', PLACES, id) or ''
  if old == place then
    return
  elseif old ~= '' then
    file_in(due_set, old .. ' ' .. id, nil, ttl, true)
  end
  if place == '' then
    redis.call('HDEL', PLACES, id)
  else
    file_in(due_set, place .. ' ' .. id, '0', ttl)
    redis.call('HSET', PLACES, id, place)
    keep_for(PLACES, ttl)
  end
end

-- Redis is slow to turn a number into an argument.
local millis_text = string.format('%d', millis)

-- Running claims are filed by when they were last seen alive, unknown ones by when they expire, and any record by
-- when it is due. A script files each record at most once.
local function file(id, state, deferred, place, ttl, was_filed)
  file_in(running_set, id, state == 'running' and not deferred and millis_text, ttl, was_filed)
  file_in(unknown_set, id, state == 'unknown' and millis + ttl, ttl, was_filed)
  file_due(id, place, ttl, was_filed)
end

local RECORD_ARGUMENTS = 14

-- Writes the record whose arguments begin at `at`, and adds its index entry to `entries`. A running record gets a
-- lease if `lease_millis` is given. For a new key the first write is one that a full Redis refuses.
local function write(i, at, replaces, entries, lease_millis)
  local key, lease = record_keys(i)
  local id, state, owner, stamp, phase, fingerprint, first_sent, resend_until, call, answer, facts, place, ttl, entry =
    unpack(ARGV, at, at + RECORD_ARGUMENTS - 1)
  local deferred = phase:find('running deferred ', 1, true) == 1
  if deferred then
    -- The first release takes a running record without a lease for an unknown one.
    redis.call('SET', lease, owner, 'PX', ttl)
  elseif state == 'running' and lease_millis then
    redis.call('SET', lease, owner, 'PX', lease_millis)
  elseif replaces and (state ~= 'running' or redis.call('PTTL', lease) > LONGEST_LEASE) then
    redis.call('DEL', lease)
  end
  if replaces then
    redis.call('HDEL', key, 'call', 'answer', 'due')
  end
  local optional = {}
  if call ~= '' then
    optional = {'call', call}
  end
  if answer ~= '' then
    optional[#optional + 1], optional[#optional + 2] = 'answer', answer
  end
  if place ~= '' then
    optional[#optional + 1], optional[#optional + 2] = 'due', place
  end
  redis.call('HSET', key, 'state', state, 'owner', owner, 'stamp', stamp, 'phase', phase, 'fingerprint', fingerprint,
    'first-sent', first_sent, 'resend-until', resend_until, 'facts', facts, unpack(optional))
  redis.call('PEXPIRE', key, ttl)
  if replaces or state == 'running' or state == 'unknown' or place ~= '' then
    file(id, state, deferred, place, tonumber(ttl), replaces)
  end
  entries[#entries + 1] = entry ~= '' and entry or nil
end
