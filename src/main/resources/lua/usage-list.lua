-- Notes that an upstream has usage on a day, so that it is still reported once it has left the policy.
-- KEYS: the day's set of upstreams. ARGV: seconds to keep; the upstream.
redis.call('SADD', KEYS[1], ARGV[2])
return redis.call('EXPIRE', KEYS[1], ARGV[1])
