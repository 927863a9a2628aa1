-- Makes the lease KEYS[1] end ARGV[2] ms from now, or at once for 0, if the owner ARGV[1] still has it.
if redis.call('GET', KEYS[1]) ~= ARGV[1] then
  return 0
end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
