-- Saves the entry KEYS[1], unless it was purged, or loaded again, after its load began. Returns its purge state.
-- ARGV[4..]: its tags, when its load began, how long to keep it, its data.
-- luacheck: read globals now digits fields retain purgeState
local tags, began, millis = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
local state = purgeState(tags, began)
local storedBegan = tonumber(fields(KEYS[1], 'began')[1]) or 0
if state == 'SOUND' and (storedBegan <= began or storedBegan > now) then
  for name in string.gmatch(tags, '%S+') do
    retain(name, millis)
  end
  redis.call('HSET', KEYS[1], 'began', ARGV[5], 'saved', digits(now), 'marks', tags, 'data', ARGV[7])
  redis.call('PEXPIRE', KEYS[1], ARGV[6])
end
return state
