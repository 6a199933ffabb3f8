-- Moves the group to the given id on each stream, and returns how many it moved. It passes over a
-- stream that the member no longer holds, and an id that Redis has lost in a crash since it was read.
local leases = KEYS[1]
local group, me = ARGV[1], ARGV[2]

local moved = 0
for i = 2, #KEYS do
  local stream, id = KEYS[i], ARGV[i + 1]
  if redis.call('HGET', leases, stream) == me and #redis.call('XRANGE', stream, id, id) == 1 then
    redis.call('XGROUP', 'SETID', stream, group, id)
    moved = moved + 1
  end
end
return moved
