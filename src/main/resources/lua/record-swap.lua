-- Compare and set, for several ids of which none comes twice. ARGV: the lease's length, then for each id its field in
-- the index, the expected version or '' for no record, and the new record. Returns for each 1, or the record that
-- stands instead, which is empty if there is none.
-- luacheck: read globals INDEX RECORD_ARGUMENTS open_index start_recovery allow_writes_when_full record_keys progress
-- luacheck: read globals read write save_sets index millis

if not open_index() then
  return start_recovery()
end

local STRIDE = 2 + RECORD_ARGUMENTS
local count, fields = (#ARGV - 1) / STRIDE, {}
for i = 1, count do
  fields[i] = ARGV[(i - 1) * STRIDE + 2]
end
local indexed = redis.call('HMGET', INDEX, unpack(fields))

-- For each record that is running and on no due list, its owner.
local running_owners = {}

-- The version of a record that the index cannot overrule, which is quicker to read than the whole.
local function stored_version(i)
  local f = redis.call('HMGET', (record_keys(i)), 'state', 'owner', 'phase', 'due')
  running_owners[i] = f[1] == 'running' and not f[4] and f[2]
  return f[1] and f[1] .. ' ' .. string.format('%d', (select(3, progress(f[1], f[2], f[3])))) .. ' ' .. f[2] or ''
end

-- Writes a record that stays running under its owner and on no due list, of which only the phase and the facts change.
-- Returns false for any other.
local function continue_claim(i, at, entries)
  local _, state, owner, _, phase, _, _, _, _, _, facts, place, _, entry = unpack(ARGV, at, at + RECORD_ARGUMENTS - 1)
  if state ~= 'running' or owner ~= running_owners[i] or place ~= '' then
    return false
  end
  local key, lease = record_keys(i)
  redis.call('SET', lease, owner, 'PX', ARGV[1])
  redis.call('HSET', key, 'phase', phase, 'facts', facts)
  entries[#entries + 1] = entry ~= '' and entry or nil
  return true
end

-- All is compared before any record is written, since a recovery tells every caller that nothing was done.
local results, holds_keys = {}, false
for i = 1, count do
  local expected = ARGV[(i - 1) * STRIDE + 3]
  local matches, record, entry = not indexed[i] and stored_version(i) == expected, nil, nil
  if not matches then
    record, entry = read(i, fields[i], true)
    matches = expected == (record and record[1] .. ' ' .. record[12] .. ' ' .. record[2] or '')
  end
  if entry and #entry == 12 then
    -- Redis has lost this record. Unless the replicas have written back since it was made, one may still have it.
    allow_writes_when_full()
    if tonumber(record[3]) > tonumber(redis.call('HGET', INDEX, 'restored-at') or 0) then
      redis.call('HSET', INDEX, 'restored-at', millis)
      return start_recovery()
    end
    redis.call('HSET', INDEX, fields[i], entry .. '!')
    redis.call('HINCRBY', INDEX, 'lost', 1)
  end
  results[i] = matches and 1 or record or {}
  holds_keys = holds_keys or matches and expected ~= '' and expected:sub(1, 5) ~= 'free '
end

-- A full Redis takes no new key, but must learn what becomes of those that it has. The two never share a script.
if holds_keys then
  allow_writes_when_full()
end
local entries = {}
for i = 1, count do
  local at = (i - 1) * STRIDE + 4
  if results[i] == 1 and not continue_claim(i, at, entries) then
    write(i, at, ARGV[at - 1] ~= '', entries, ARGV[1])
  end
end
save_sets()
index(entries, true)
return results
