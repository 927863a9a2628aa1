-- Sluice's jobs as one would write them for nginx, each with the fewest round trips to Redis that it allows.
-- luacheck: globals ngx
local redis = require("nginx.redis")

-- The textbook sliding window, with one sorted-set member for each call. A call spends all its windows, or none.
-- KEYS: the windows. ARGV: a name for the call, then each window's limit.
local COUNT = [[
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
for i, window in ipairs(KEYS) do
  redis.call('ZREMRANGEBYSCORE', window, 0, now - 1000)
  if redis.call('ZCARD', window) >= tonumber(ARGV[i + 1]) then return 0 end
end
for _, window in ipairs(KEYS) do
  redis.call('ZADD', window, now, ARGV[1])
  redis.call('PEXPIRE', window, 1000)
end
return 1
]]

-- Takes a payment's key as the last of KEYS, and returns what the key holds if it is taken.
local CLAIM_AND_COUNT = [[
local key = table.remove(KEYS)
if not redis.call('SET', key, '', 'NX', 'PX', 60000) then return redis.call('GET', key) end
]] .. COUNT

local MERCHANT_LIMIT, KEEP_MILLIS = 1000, 86400000

local gateway, digests, calls = {}, {}, 0

local function send(command, ...)
  local connection = redis:new()
  assert(connection:connect("127.0.0.1", gateway.redis_port))
  local reply = assert(connection[command](connection, ...))
  connection:set_keepalive(60000, 128)
  return reply
end

local function admit(script, ...)
  digests[script] = digests[script] or send("script", "load", script)
  local reply = send("evalsha", digests[script], ...)
  return reply == 0 and ngx.exit(429) or reply
end

local function next_call()
  calls = calls + 1
  return calls
end

function gateway.count()
  admit(COUNT, 1, "window", next_call(), gateway.limit)
end

function gateway.count_per_merchant()
  admit(COUNT, 2, "window", "window:" .. ngx.var.http_merchant_id, next_call(), gateway.limit, MERCHANT_LIMIT)
end

function gateway.pay()
  local key = "payment:" .. ngx.var.http_idempotency_key
  ngx.req.read_body()
  local body = admit(CLAIM_AND_COUNT, 2, "window", key, next_call(), gateway.limit)
  if body == "" then
    return ngx.exit(409)
  elseif body == 1 then
    local answer = ngx.location.capture("/origin", { method = ngx.HTTP_POST })
    ngx.status, body = answer.status, answer.body
    send("set", key, body, "PX", KEEP_MILLIS)
  end
  ngx.header.content_length = #body
  ngx.print(body)
end

return gateway
