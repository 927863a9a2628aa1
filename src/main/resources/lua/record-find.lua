-- Returns records, and files each as what it is now, since the first release does not know every set.
-- ARGV: 1 to include answers, then each id and its field in the index.
-- luacheck: read globals RUNNING UNKNOWN allow_writes_when_full read file save_sets

allow_writes_when_full()
local records = {}
for i = 1, (#ARGV - 1) / 2 do
  local id = ARGV[2 * i]
  local record = read(i, ARGV[2 * i + 1], ARGV[1] == '1')
  if record and record[1] == 'running' and record[10] ~= 'deferred' and record[15] == 0 then
    -- Its lease has lapsed, so it stays overdue until a replica has ended it.
    redis.call('ZREM', UNKNOWN, id)
    redis.call('ZADD', RUNNING, 0, id)
  else
    file(id, record and record[1], record and record[10] == 'deferred', record and record[13] or '',
      record and record[9], true)
  end
  records[i] = record or {}
end
save_sets()
return records
