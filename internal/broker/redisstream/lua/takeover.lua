-- Gives a group to a database. Returns 0, and changes nothing, if the group has members.
local owners, members, leases = KEYS[1], KEYS[2], KEYS[3]
local group, database = ARGV[1], ARGV[2]

expire(members)
if redis.call('ZCARD', members) > 0 then
  return 0
end
-- A member that was only frozen must not acknowledge what it wrote to the former database.
redis.call('DEL', leases)
redis.call('HSET', owners, group, database)
return 1
