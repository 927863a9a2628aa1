-- Drops expired unknown outcomes, and returns up to ARGV[2] claims that were last seen alive over ARGV[1] ms ago.
-- luacheck: read globals RUNNING UNKNOWN millis
redis.call('ZREMRANGEBYSCORE', UNKNOWN, '-inf', millis)
return redis.call('ZRANGEBYSCORE', RUNNING, '-inf', millis - ARGV[1], 'LIMIT', 0, ARGV[2])
