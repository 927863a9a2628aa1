-- Purges marks and tells the replicas. Returns the purge's time, and the verdict on other marks from just before it.
-- ARGV[4..]: the marks; the time of a purge that is being repeated, or 0; the other marks, and since when to judge
-- them; the channel; the sender's name.
-- luacheck: read globals now prefix horizon digits mark keep verdict
local at = ARGV[5] == '0' and now or tonumber(ARGV[5])
local judged = verdict(ARGV[6], tonumber(ARGV[7]))
for name in string.gmatch(ARGV[4], '%S+') do
  keep(name, horizon)
  local _, purged = mark(name)
  redis.call('HSET', prefix .. name, 'purged', digits(math.max(purged, at)))
end
if ARGV[4] ~= '' and ARGV[5] == '0' then
  redis.call('PUBLISH', ARGV[8], ARGV[9] .. ' ' .. ARGV[4])
end
return { at, judged }
