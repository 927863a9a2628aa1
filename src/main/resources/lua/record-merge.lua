-- Stores each record unless a later one is there, by the rule of IdempotencyRecord.supersedes. No id comes twice.
-- luacheck: read globals RECORD_ARGUMENTS STATE_RANK allow_writes_when_full record_keys progress write save_sets index
-- luacheck: read globals CANCELLING_RANK USED_SENT USED_EXECUTED

local function supersedes(at, old)
  local state, owner, stamp = ARGV[at + 1], ARGV[at + 2], tonumber(ARGV[at + 3])
  local name, rank, revision = progress(state, owner, ARGV[at + 4])
  local old_name, old_rank, old_revision = progress(old[1], old[2], old[4])
  local old_stamp = tonumber(old[3])
  local unsent, old_unsent = state == 'free' or name == 'deferred', old[1] == 'free' or old_name == 'deferred'
  if owner == old[2] then
    return rank > old_rank or rank == old_rank and revision > old_revision
  elseif old_unsent and not unsent then
    return STATE_RANK[state] > STATE_RANK.free or stamp == 0 or stamp > old_stamp
  elseif unsent and not old_unsent then
    return STATE_RANK[old[1]] < STATE_RANK.free and old_stamp ~= 0 and stamp > old_stamp
  end
  return stamp > old_stamp or stamp == old_stamp and rank > old_rank
end

-- Whether `entry` says that the key is used, and its claim's stored record has not undone that.
local function still_holds(entry, old)
  local name, rank = progress(old[1], old[2], old[4])
  local use = entry ~= '' and old[1] ~= 'free' and name ~= 'deferred' and struct.unpack('>d', entry, 9) % 4
  return use == USED_SENT or use == USED_EXECUTED and rank < CANCELLING_RANK
end

allow_writes_when_full()
local entries = {}
for i = 1, #ARGV / RECORD_ARGUMENTS do
  local at = (i - 1) * RECORD_ARGUMENTS + 1
  local key, entry = record_keys(i), ARGV[at + RECORD_ARGUMENTS - 1]
  local old = redis.call('HMGET', key, 'state', 'owner', 'stamp', 'phase')
  local same_claim = old[2] == ARGV[at + 2]
  if not old[1] or supersedes(at, old) then
    if same_claim and ARGV[at + 3] == '0' and old[3] ~= '0' then
      -- Its replica never learned this claim's stamp, without which the index's earlier claims would look later.
      redis.call('HSET', key, 'claimed-at', old[3])
    end
    write(i, at, old[1] ~= false, entries)
  elseif same_claim and still_holds(entry, old) then
    -- The record may have outlived the index, and be evicted before the scan that would index it again.
    entries[#entries + 1] = entry
  end
end
save_sets()
index(entries, true)
return 0
