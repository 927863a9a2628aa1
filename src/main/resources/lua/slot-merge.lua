-- Writes back slots that Redis has not seen or has forgotten. A log remembers how much of each source it has, so
-- sending the same again, or another replica's snapshot of the same log, adds nothing.
-- KEYS: the seats, the log index, then one key for each log. ARGV[1]: the epoch and, for each log, how long to keep it,
-- the source, how many slots the source has ever had, and its newest slots as ages and counts.
-- luacheck: read globals now report_loss allow_writes_when_full slots index

local epoch, histories = unpack(cjson.decode(ARGV[1]))
local seats = redis.call('HMGET', KEYS[1], 'epoch', 'evictions')
if seats[1] ~= epoch then
  return 0
end
allow_writes_when_full(KEYS[1])

for i, history in ipairs(histories) do
  local keep, source, total, newest = unpack(history)
  local log = slots.open(KEYS[i + 2], keep, epoch)
  if seats[2] == '' and index.shows_eviction({log}, epoch) then
    report_loss(KEYS[1], epoch)
    return 0
  end
  local missing, past = total - (log.marks[source] or {0})[1], {}
  if missing > 0 then
    log.marks[source], log.changed = {total, now}, true
  end
  for j = 1, #newest, 2 do
    local stamp, count = now + 1 - newest[j], math.min(missing, newest[j + 1])
    if count > 0 and stamp > now then
      slots.spend(log, stamp, count)
    elseif count > 0 and stamp > now - keep then
      past[#past + 1], log.total = {stamp, count}, log.total + count
    end
    missing = missing - count
  end
  if #past > 0 then
    slots.insert(log, past)
  end
  if slots.save(log) and seats[2] == '' then
    index.add(log)
  end
end
return 1
