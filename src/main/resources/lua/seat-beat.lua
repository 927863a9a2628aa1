-- One heartbeat: replace the roster if the replica has proposed one, note its acknowledgement, and work out
-- until when slots may be granted. What a roster means is decided in the replicas.
-- luacheck: read globals now info evictions

local key = KEYS[1]
local incarnation, epoch, version = ARGV[1], ARGV[2], ARGV[3]
local heard, lease, keep = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])

local function read()
  return redis.call('HMGET', key, 'epoch', 'version', 'barrier', 'run', 'evictions', 'present', 'open-from')
end

local function is_known(state)
  return (state[1] or '') == epoch and (state[2] or '0') == version
end

local state = read()
if ARGV[7] and now <= tonumber(ARGV[7]) and is_known(state) then
  redis.call('HSET', key, unpack(ARGV, 8))
  local before = state[6] or ''
  state = read()
  for seat in string.gmatch(before, '%S+') do
    if not string.find(state[6], seat, 1, true) then
      redis.call('HDEL', key, 'ack:' .. seat)
    end
  end
end

local run, evicted = info('server', 'run_id'), evictions()
if not state[1] then
  return {now, run, evicted, 0, {}, ''}
end

local acks, open_until = {}, nil
for seat in string.gmatch(state[6], '%S+') do
  local at, adopted = string.match(redis.call('HGET', key, 'ack:' .. seat) or '0 0', '(%d+) (%d+)')
  at, adopted = tonumber(at), tonumber(adopted)
  if seat == incarnation and state[1] == epoch and heard > 0 and heard >= at then
    at, adopted = heard, tonumber(version)
    redis.call('HSET', key, 'ack:' .. seat, ARGV[4] .. ' ' .. version)
  end
  acks[#acks + 1] = {seat, at, adopted}
  open_until = math.min(open_until or math.huge, adopted >= tonumber(state[3]) and at + lease or 0)
end
if not open_until or state[4] ~= run or state[5] ~= evicted then
  open_until = 0
end
redis.call('HSET', key, 'open-until', open_until)
if redis.call('PTTL', key) < keep then
  redis.call('PEXPIRE', key, keep + 60000)
end

local open = now >= tonumber(state[7]) and now < open_until
return {now, run, evicted, open and 1 or 0, acks, not is_known(state) and redis.call('HGET', key, 'roster') or nil}
