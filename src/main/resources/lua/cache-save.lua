-- Saves the entry KEYS[1], unless a purge or a later load has overtaken its load. Returns the verdict.
-- ARGV[4..]: its marks, when its load began, how long to keep it, its data.
-- luacheck: read globals now digits fields keep verdict
local marks, began, millis = ARGV[4], tonumber(ARGV[5]), tonumber(ARGV[6])
local judged = verdict(marks, began)
local rival = tonumber(fields(KEYS[1], 'began')[1]) or 0
if judged == 'SOUND' and (rival <= began or rival > now) then
  for name in string.gmatch(marks, '%S+') do
    keep(name, millis)
  end
  redis.call('HSET', KEYS[1], 'began', ARGV[5], 'saved', digits(now), 'marks', marks, 'data', ARGV[7])
  redis.call('PEXPIRE', KEYS[1], ARGV[6])
end
return judged
