-- Keeps the later of a replica's token state and the one in the hash KEYS[1].
-- ARGV: the replica's generation, its encrypted state, and the milliseconds for which that is of use (0 for none).
-- Returns the stored generation, state and remaining milliseconds if they are later than the replica's; else nothing.
local stored = redis.call('HMGET', KEYS[1], 'generation', 'state')
local generation, own = tonumber(stored[1]) or 0, tonumber(ARGV[1])
if generation > own then
  return { stored[1], stored[2] or '', redis.call('PTTL', KEYS[1]) }
end
if generation < own and ARGV[3] ~= '0' then
  redis.call('HSET', KEYS[1], 'generation', ARGV[1], 'state', ARGV[2])
  redis.call('PEXPIRE', KEYS[1], ARGV[3])
end
return {}
