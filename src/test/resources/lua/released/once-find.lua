-- Returns the record ARGV[1], and files it as what it is now.
-- luacheck: read globals read file
local record = read(KEYS[3], KEYS[4])
file(ARGV[1], record and record[1], record and record[9])
return record or {}
