-- Adds a message to the stream that stands in for Pub/Sub, and drops those that every replica has had time to read.
-- KEYS: the stream. ARGV: milliseconds to keep; the channel; the message; 1 if the sender has no channels, else 0.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
-- Trimming comes first, because a full Redis then lets the script finish.
redis.call('XTRIM', KEYS[1], 'MINID', string.format('%.0f', now - ARGV[1]))
redis.call('XADD', KEYS[1], 'MAXLEN', '~', 100000, '*', 'channel', ARGV[2], 'message', ARGV[3], 'denied', ARGV[4])
return redis.call('PEXPIRE', KEYS[1], ARGV[1])
