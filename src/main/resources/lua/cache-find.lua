-- Tells whether a replica's copy of the entry KEYS[1] has been purged, and sends any newer entry. If there
-- is none and an owner is named, tries to take the lease KEYS[2] for it, so that a miss costs one round trip.
-- ARGV[4..]: the copy's tags, when its load began (0 for no copy), when it was last verified; owner, lease length.
-- Returns now, the copy's purge state, 0 if another owner has the lease; then the newer entry's began, age, tags, data.
-- If the entry has a tag whose key is not in KEYS, it returns now, UNDECLARED and the tags, to be run again with them.
-- luacheck: read globals prefix now fields tagTimes purgeState
local heldBegan = tonumber(ARGV[5])
local state = purgeState(ARGV[4], tonumber(ARGV[6]))

-- Each tag is made to outlive the entry. So one that is missing or younger was evicted, perhaps along with a purge.
local function current(tags, saved)
  for name in string.gmatch(tags, '%S+') do
    local born, purged = tagTimes(name)
    if born > saved or purged > saved then
      return false
    end
  end
  return true
end

local function declared(tags)
  local keys = {}
  for _, key in ipairs(KEYS) do
    keys[key] = true
  end
  for name in string.gmatch(tags, '%S+') do
    if not keys[prefix .. name] then
      return false
    end
  end
  return true
end

local entry = fields(KEYS[1], 'began', 'saved', 'marks')
local began, saved, tags = tonumber(entry[1]), tonumber(entry[2]), entry[3]
if tags and not declared(tags) then
  return { now, 'UNDECLARED', tags }
end
if began and saved and tags and current(tags, saved) then
  if began > heldBegan or state == 'PURGED' then
    local age = math.max(0, math.ceil((now - saved) / 1000))
    return { now, state, 1, began, age, tags, redis.call('HGET', KEYS[1], 'data') or '' }
  elseif began == heldBegan then
    state = 'SOUND'
  end
end
local mayLoad = ARGV[7] == '' or redis.call('SET', KEYS[2], ARGV[7], 'NX', 'PX', ARGV[8])
return { now, state, mayLoad and 1 or 0 }
