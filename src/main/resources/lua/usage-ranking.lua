-- Reads a ranking. As a script's reply it is flat, whichever protocol the connection speaks.
-- KEYS: the ranking. ARGV: the last place to read, or -1 for all.
return redis.call('ZREVRANGE', KEYS[1], 0, ARGV[1], 'WITHSCORES')
