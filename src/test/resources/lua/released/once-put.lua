-- Stores each record unless a later one is there, by the rule of Receipt.supersedes. Each takes ten arguments.
-- luacheck: read globals file
local RANK = {running = 0, unknown = 1, free = 2, executed = 3, answered = 4}

local function supersedes(rank, stamp, oldRank, oldStamp)
  if oldRank == RANK.free and rank ~= RANK.free then
    return rank > RANK.free or stamp == 0 or stamp > oldStamp
  elseif rank == RANK.free and oldRank ~= RANK.free then
    return oldRank < RANK.free and oldStamp ~= 0 and stamp > oldStamp
  end
  return stamp > oldStamp or (stamp == oldStamp and rank > oldRank)
end

for i = 0, #ARGV / 10 - 1 do
  local key, lease = KEYS[3 + 2 * i], KEYS[4 + 2 * i]
  local id, state, owner, stamp, fingerprint, firstSent, resendUntil, call, answer, ttl =
    unpack(ARGV, 10 * i + 1, 10 * i + 10)
  local old = redis.call('HMGET', key, 'state', 'owner', 'stamp')
  local wins
  if old[2] == owner then
    wins = RANK[state] > RANK[old[1]]
  else
    wins = not old[1] or supersedes(RANK[state], tonumber(stamp), RANK[old[1]], tonumber(old[3]))
    if wins then
      redis.call('HSET', key, 'owner', owner, 'stamp', stamp, 'fingerprint', fingerprint, 'first-sent', firstSent,
        'resend-until', resendUntil, 'call', call)
    end
  end
  if wins then
    -- Deleting comes first: a full Redis lets a script go on once it has written, so a sent call's end is stored.
    redis.call('HDEL', key, 'answer', RANK[state] > RANK.unknown and 'call' or 'answer')
    redis.call('HSET', key, 'state', state)
    if state == 'answered' then
      redis.call('HSET', key, 'answer', answer)
    end
    redis.call('PEXPIRE', key, ttl)
    file(id, state, tonumber(ttl))
  end
  if state ~= 'running' and redis.call('GET', lease) == owner then
    redis.call('DEL', lease)
  end
end
return 0
