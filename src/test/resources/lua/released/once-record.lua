-- The first part of the scripts on idempotency records. KEYS are the running set, the unknown set, and then a record
-- and its lease, once or more. Receipt.java says what the fields mean.
local RUNNING, UNKNOWN = KEYS[1], KEYS[2]
local clock = redis.call('TIME')
local millis = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- A claim whose lease has lapsed reads as unknown. It is not stored so, because its owner may yet come back.
local function read(key, lease)
  local f = redis.call('HMGET', key, 'state', 'owner', 'stamp', 'fingerprint', 'first-sent', 'resend-until', 'call',
    'answer')
  if not f[1] then
    return nil
  end
  local state = f[1] == 'running' and redis.call('GET', lease) ~= f[2] and 'unknown' or f[1]
  return {state, f[2], f[3], f[4], f[5], f[6], f[7] or '', f[8] or '', redis.call('PTTL', key)}
end

-- Running claims are filed by when they were last seen alive, and unknown ones by when they expire.
local function file(id, state, ttl)
  local set = state == 'running' and RUNNING or state == 'unknown' and UNKNOWN
  for _, each in ipairs({RUNNING, UNKNOWN}) do
    if each ~= set then
      redis.call('ZREM', each, id)
    end
  end
  if set then
    redis.call('ZADD', set, set == RUNNING and millis or millis + ttl, id)
    if redis.call('PTTL', set) < ttl then
      redis.call('PEXPIRE', set, ttl)
    end
  end
end
