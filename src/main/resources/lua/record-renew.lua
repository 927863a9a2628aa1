-- Renews the leases of running claims for ARGV[1] ms. The other arguments are each claim's id and owner.
-- Returns 1 for each lease that its owner still had. One that nobody has is taken back.
-- luacheck: read globals RUNNING millis allow_writes_when_full record_keys

allow_writes_when_full()
local kept = {}
for i = 1, (#ARGV - 1) / 2 do
  local _, lease = record_keys(i)
  local owner, holder = ARGV[2 * i + 1], redis.call('GET', lease)
  if not holder or holder == owner then
    redis.call('SET', lease, owner, 'PX', ARGV[1])
    redis.call('ZADD', RUNNING, 'XX', millis, ARGV[2 * i])
  end
  kept[i] = holder == owner and 1 or 0
end
return kept
