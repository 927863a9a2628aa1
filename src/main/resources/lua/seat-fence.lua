-- Stands before a claim, and lets it run only in time and on a Redis that has lost nothing.
-- It takes the first key and the first two arguments for itself.
-- luacheck: read globals now evictions

do
  local state = redis.call('HMGET', table.remove(KEYS, 1), 'epoch', 'claims-from', 'evictions')
  local epoch, deadline = table.remove(ARGV, 1), tonumber(table.remove(ARGV, 1))
  if state[1] ~= epoch or now > deadline or now < tonumber(state[2]) or state[3] ~= evictions() then
    return redis.status_reply('UNSETTLED')
  end
end
