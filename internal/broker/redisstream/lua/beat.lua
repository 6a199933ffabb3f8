-- Keeps a member in its group, and returns all the members. It returns none to a member that was
-- dropped, which must join again.
local members = KEYS[1]
local me, ttl = ARGV[1], tonumber(ARGV[2])

expire(members)
if not redis.call('ZSCORE', members, me) then
  return {}
end
redis.call('ZADD', members, now() + ttl, me)
return redis.call('ZRANGE', members, 0, -1)
