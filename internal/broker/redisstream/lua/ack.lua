-- Moves the group past a batch, and returns on how many streams it did. ARGV holds for each stream
-- the position from which the batch was read, and the id and the tag of its last entry.
--
-- It passes over a stream that the member no longer holds, and one that has lost entries since the
-- batch was read: the group's position has gone back, or the last entry is gone or is another with
-- the same id. Moving the group there could skip entries that were added after the loss.
local leases = KEYS[1]
local group, me = ARGV[1], ARGV[2]

local function holds(stream, id, tag)
  local entry = redis.call('XRANGE', stream, id, id)[1]
  return entry and (byName(entry[2])['tag'] or '') == tag
end

local moved = 0
for i = 2, #KEYS do
  local stream, from, id, tag = KEYS[i], ARGV[3 * i - 3], ARGV[3 * i - 2], ARGV[3 * i - 1]
  if redis.call('HGET', leases, stream) == me and positions(stream)[group] == from and holds(stream, id, tag) then
    redis.call('XGROUP', 'SETID', stream, group, id)
    moved = moved + 1
  end
end
return moved
