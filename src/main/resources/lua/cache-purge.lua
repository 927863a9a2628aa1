-- Purges tags and tells the replicas. Returns the purge's time, the watched tags' purge state from just before it,
-- and 0 if the Redis user may not publish.
-- ARGV[4..]: the tags; the time of a purge that is being repeated, or 0; the watched tags, and since when they are
-- watched; the channel; the sender's name.
-- luacheck: read globals now prefix horizon digits tagTimes retain purgeState
local at = ARGV[5] == '0' and now or tonumber(ARGV[5])
local state = purgeState(ARGV[6], tonumber(ARGV[7]))
for name in string.gmatch(ARGV[4], '%S+') do
  retain(name, horizon)
  local _, purged = tagTimes(name)
  redis.call('HSET', prefix .. name, 'purged', digits(math.max(purged, at)))
end
local published = 1
if ARGV[4] ~= '' and ARGV[5] == '0' then
  published = type(redis.pcall('PUBLISH', ARGV[8], ARGV[9] .. ' ' .. ARGV[4])) == 'number' and 1 or 0
end
return { at, state, published }
