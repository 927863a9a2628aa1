-- Appends one process's events to the stream, each of them once.
-- KEYS: the stream; the number of the last event that this process appended.
-- ARGV: seconds to keep; the stream's cap; the number that the process believes stored; then each event's number
-- and JSON.
-- Returns the number now stored. If that is below what the process believed, Redis has lost events, nothing was
-- appended, and the process starts again from there.
local last = tonumber(redis.call('GET', KEYS[2]) or 0)
if last < tonumber(ARGV[3]) then
  return last
end
for i = 4, #ARGV, 2 do
  local number = tonumber(ARGV[i])
  if number > last then
    redis.call('XADD', KEYS[1], 'MAXLEN', '~', ARGV[2], '*', 'event', ARGV[i + 1])
    last = number
  end
end
redis.call('EXPIRE', KEYS[1], ARGV[1])
redis.call('SET', KEYS[2], last, 'EX', ARGV[1])
return last
