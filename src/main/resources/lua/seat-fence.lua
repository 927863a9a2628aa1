-- Runs before a claim, and lets it go on only before its deadline and on a Redis that has lost nothing.
-- It takes the first key and the first two arguments for itself.
-- luacheck: read globals now evictions

do
  local state = redis.call('HMGET', table.remove(KEYS, 1), 'epoch', 'claims-from', 'evictions', 'lost-in')
  local epoch, deadline = table.remove(ARGV, 1), tonumber(table.remove(ARGV, 1))
  local lost = state[1] ~= epoch or state[4] == epoch or state[3] ~= evictions()
  if lost or now > deadline or now < tonumber(state[2]) then
    return redis.status_reply('UNSETTLED')
  end
end
