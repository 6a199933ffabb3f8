-- Gives a group to a database. Returns 0, and changes nothing, if the group has members.
local owners, members, leases = KEYS[1], KEYS[2], KEYS[3]
local group, database = ARGV[1], ARGV[2]

if not release_stopped(members, leases) then
  return 0
end
redis.call('HSET', owners, group, database)
return 1
