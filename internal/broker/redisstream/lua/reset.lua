-- Moves a group to a time on each stream. Returns 0, and moves nothing, if the group has members.
local last_ids, members, leases = KEYS[1], KEYS[2], KEYS[3]
local group, time = ARGV[1], ARGV[2]

if not release_stopped(members, leases) then
  return 0
end
for i = 4, #KEYS do
  local stream = KEYS[i]
  if positions(stream)[group] then
    redis.call('XGROUP', 'SETID', stream, group, seek(last_ids, stream, time))
  else
    redis.call('XGROUP', 'CREATE', stream, group, seek(last_ids, stream, time), 'MKSTREAM')
  end
end
return 1
