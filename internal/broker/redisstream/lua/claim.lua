-- Gives the group a position on every stream, takes the wanted streams that no live member holds,
-- and lets go of the rest. Returns the position on each stream now held, and '' for the others.
-- Each stream has two arguments: whether it is wanted, and where the group starts if it is new to it.
local last_ids, members, leases = KEYS[1], KEYS[2], KEYS[3]
local group, me = ARGV[1], ARGV[2]

expire(members)
local held = {}
for i = 4, #KEYS do
  local stream, wanted, start = KEYS[i], ARGV[2 * i - 5] == '1', ARGV[2 * i - 4]
  local position = positions(stream)[group]
  if not position then
    position = seek(last_ids, stream, start)
    redis.call('XGROUP', 'CREATE', stream, group, position, 'MKSTREAM')
  end

  local holder = redis.call('HGET', leases, stream)
  if wanted and holder ~= me and not (holder and redis.call('ZSCORE', members, holder)) then
    redis.call('HSET', leases, stream, me)
    holder = me
  elseif not wanted and holder == me then
    redis.call('HDEL', leases, stream)
  end
  held[i - 3] = wanted and holder == me and position or ''
end
return held
