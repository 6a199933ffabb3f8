-- Keeps a member in its group, and returns all the members. It returns none to a member that was
-- dropped, unless that member asks to join.
local members = KEYS[1]
local me, ttl, joining = ARGV[1], tonumber(ARGV[2]), ARGV[3] == '1'

expire(members)
if not joining and not redis.call('ZSCORE', members, me) then
  return {}
end
redis.call('ZADD', members, now() + ttl, me)
return redis.call('ZRANGE', members, 0, -1)
