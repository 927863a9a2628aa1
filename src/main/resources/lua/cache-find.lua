-- Judges a replica's copy of the entry KEYS[1], and sends a newer one if there is any. If there is none and an owner is
-- named, tries to take the lease KEYS[2] for it, so that a miss costs one round trip.
-- ARGV[4..]: the copy's marks, when its load began (0 for no copy), when it was last current; owner, lease length.
-- Returns now, the verdict, 0 if another owner has the lease; then the newer entry's began, age, marks and data.
-- luacheck: read globals now fields mark verdict
local heldBegan = tonumber(ARGV[5])
local judged = verdict(ARGV[4], tonumber(ARGV[6]))

-- Saving makes each mark outlive the entry, so one that is missing or younger was evicted, perhaps with a purge in it.
local function current(marks, saved)
  for name in string.gmatch(marks, '%S+') do
    local born, purged = mark(name)
    if born > saved or purged > saved then
      return false
    end
  end
  return true
end

local entry = fields(KEYS[1], 'began', 'saved', 'marks')
local began, saved, marks = tonumber(entry[1]), tonumber(entry[2]), entry[3]
if began and saved and marks and current(marks, saved) then
  if began > heldBegan or judged == 'PURGED' then
    local age = math.max(0, math.ceil((now - saved) / 1000))
    return { now, judged, 1, began, age, marks, redis.call('HGET', KEYS[1], 'data') or '' }
  elseif began == heldBegan then
    judged = 'SOUND'
  end
end
local turn = ARGV[7] == '' or redis.call('SET', KEYS[2], ARGV[7], 'NX', 'PX', ARGV[8])
return { now, judged, turn and 1 or 0 }
