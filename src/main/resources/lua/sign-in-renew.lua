-- Slides a sign-in's expiry.
-- KEYS: the sign-in. ARGV: milliseconds to keep; the host name of the request.
-- Returns 1 if it is open and good for that host.
if redis.call('HGET', KEYS[1], 'host') ~= ARGV[2] then
  return 0
end
return redis.call('PEXPIRE', KEYS[1], ARGV[1])
