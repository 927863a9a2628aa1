-- Claims a key that is free, or unknown and safe to send again. Either way it returns the record as it then stands.
-- luacheck: read globals millis read file
local key, lease = KEYS[3], KEYS[4]
local id, owner, fingerprint, match, call = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local window, ttl, leaseMillis = tonumber(ARGV[6]), tonumber(ARGV[7]), ARGV[8]

local old = read(key, lease)
local stamp = math.max(millis, old and old[3] + 1 or 0)
if not old or old[1] == 'free' then
  redis.call('HSET', key, 'fingerprint', fingerprint, 'first-sent', stamp, 'resend-until', stamp + window, 'call', call)
elseif old[1] ~= 'unknown' or old[4]:sub(1, #match) ~= match or stamp >= math.min(old[6], old[5] + window) then
  return old
end
redis.call('HSET', key, 'state', 'running', 'owner', owner, 'stamp', stamp)
redis.call('PEXPIRE', key, ttl)
redis.call('SET', lease, owner, 'PX', leaseMillis)
file(id, 'running', ttl)
return read(key, lease)
