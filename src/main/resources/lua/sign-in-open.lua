-- Opens a sign-in to the console.
-- KEYS: the sign-in. ARGV: milliseconds to keep; the host name for which it is good; when it was opened.
redis.call('HSET', KEYS[1], 'host', ARGV[2], 'opened', ARGV[3])
return redis.call('PEXPIRE', KEYS[1], ARGV[1])
