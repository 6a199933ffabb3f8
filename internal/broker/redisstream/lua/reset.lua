-- Moves a group to a time on each stream. Returns 0, and moves nothing, if the group has members.
local last_ids, members, leases = KEYS[1], KEYS[2], KEYS[3]
local group, time = ARGV[1], ARGV[2]

expire(members)
if redis.call('ZCARD', members) > 0 then
  return 0
end
-- A member that was only frozen must not acknowledge its batch over the new position.
redis.call('DEL', leases)
for i = 4, #KEYS do
  local stream = KEYS[i]
  if positions(stream)[group] then
    redis.call('XGROUP', 'SETID', stream, group, seek(last_ids, stream, time))
  else
    redis.call('XGROUP', 'CREATE', stream, group, seek(last_ids, stream, time), 'MKSTREAM')
  end
end
return 1
