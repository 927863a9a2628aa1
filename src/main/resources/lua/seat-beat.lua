-- A heartbeat for each of KEYS, the seats of several upstreams. It replaces the roster if the replica has proposed one,
-- notes its acknowledgement, and works out until when Redis is open. The replicas decide what a roster means; this
-- script only compares.
-- ARGV: the lease, and then for each key: the incarnation; the epoch, version and time of the last reply that it got;
-- how long to keep the key; and the length of the proposal that follows, which is a deadline and the fields to set.
-- luacheck: read globals now info evictions report_loss allow_writes_when_full

local lease, run, evicted = tonumber(ARGV[1]), info('server', 'run_id'), evictions()

local function read(key)
  return redis.call('HMGET', key, 'epoch', 'version', 'barrier', 'run', 'evictions', 'present', 'open-from', 'lost-in')
end

local function is_known(state, epoch, version)
  return (state[1] or '') == epoch and (state[2] or '0') == version
end

local function replace_roster(key, present, first, last)
  redis.call('HSET', key, unpack(ARGV, first, last))
  local state = read(key)
  for seat in string.gmatch(present, '%S+') do
    if not string.find(state[6], seat, 1, true) then
      redis.call('HDEL', key, 'ack:' .. seat)
    end
  end
  return state
end

-- Without INFO, the address of a Lua table stands in for the run id: it differs from one server process to the next.
-- It has a field of its own because release 423a99f compares 'run' with the empty id that it sees.
local function has_restarted(key)
  local process, before = redis.sha1hex(tostring(redis)), redis.call('HGET', key, 'process')
  if before ~= process then
    redis.call('HSET', key, 'process', process)
  end
  return before and before ~= process
end

-- `from` and `last` are this heartbeat's first and last arguments.
local function beat(key, from, last)
  local incarnation, epoch, version, heard_text, keep_text = unpack(ARGV, from, from + 4)
  local heard, keep, state = tonumber(heard_text), tonumber(keep_text), read(key)
  if last > from + 5 and now <= tonumber(ARGV[from + 6]) and is_known(state, epoch, version) then
    state = replace_roster(key, state[6] or '', from + 7, last)
  end
  if not state[1] then
    return {0, 0, {}, ''}
  end

  local damaged = state[8] == state[1]
  if run == '' and has_restarted(key) then
    report_loss(key, state[1])
    damaged = true
  end

  local acks, own_ack, open_until = {}, {}, nil
  for seat in string.gmatch(state[6], '%S+') do
    local at, adopted = string.match(redis.call('HGET', key, 'ack:' .. seat) or '0 0', '(%d+) (%d+)')
    at, adopted = tonumber(at), tonumber(adopted)
    if seat == incarnation and state[1] == epoch and heard > 0 and heard >= at then
      at, adopted, own_ack = heard, tonumber(version), {'ack:' .. seat, heard_text .. ' ' .. version}
    end
    acks[#acks + 1] = {seat, at, adopted}
    open_until = math.min(open_until or math.huge, adopted >= tonumber(state[3]) and at + lease or 0)
  end
  if not open_until or damaged or state[4] ~= run or state[5] ~= evicted then
    open_until = 0
  end
  redis.call('HSET', key, 'open-until', string.format('%d', open_until), unpack(own_ack))
  if redis.call('PTTL', key) < keep then
    redis.call('PEXPIRE', key, keep + 60000)
  end

  local open = now >= tonumber(state[7]) and now < open_until
  local roster = not is_known(state, epoch, version) and redis.call('HGET', key, 'roster') or nil
  return {open and 1 or 0, damaged and 1 or 0, acks, roster}
end

allow_writes_when_full(KEYS[1])
local replies, from = {now, run, evicted}, 2
for _, key in ipairs(KEYS) do
  local last = from + 5 + tonumber(ARGV[from + 5])
  replies[#replies + 1], from = beat(key, from, last), last + 1
end
return replies
