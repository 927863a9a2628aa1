-- Counts the unknown records, names up to ARGV[2] claims that were last seen alive over ARGV[1] ms ago, and gives the
-- first member and the size of each part of the due list.
-- luacheck: read globals RUNNING UNKNOWN DUE millis

local lists = {}
local first = redis.call('ZRANGE', DUE, 0, 0)[1]
while first do
  -- A part's name is followed by a line feed and digits, which sort before a colon.
  local name = first:match('^(.*\n)')
  lists[#lists + 1] = {first, redis.call('ZLEXCOUNT', DUE, '[' .. name, '(' .. name .. ':')}
  first = redis.call('ZRANGEBYLEX', DUE, '[' .. name .. ':', '+', 'LIMIT', 0, 1)[1]
end

redis.call('ZREMRANGEBYSCORE', UNKNOWN, '-inf', millis)
return {
  redis.call('ZCARD', UNKNOWN),
  redis.call('ZRANGEBYSCORE', RUNNING, '-inf', millis - ARGV[1], 'LIMIT', 0, ARGV[2]),
  lists,
}
