-- The textbook sliding window, for nginx: one script call and one sorted-set member for each call.
-- luacheck: read globals ngx
local redis = require("nginx.redis")

local SCRIPT = [[
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', KEYS[1], 0, now - 1000)
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[1]) then return 0 end
redis.call('ZADD', KEYS[1], now, ARGV[2])
redis.call('PEXPIRE', KEYS[1], 1000)
return 1
]]

local sha
local calls = 0

return function(port, limit)
  local connection = redis:new()
  assert(connection:connect("127.0.0.1", port))
  sha = sha or assert(connection:script("load", SCRIPT))
  calls = calls + 1
  local admitted = assert(connection:evalsha(sha, 1, "window", limit, calls))
  connection:set_keepalive(60000, 128)
  if admitted == 0 then
    return ngx.exit(429)
  end
end
