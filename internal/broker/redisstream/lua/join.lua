-- Adds a member to its group, and returns ''. If the group belongs to another database than the
-- member's, it returns that database instead. A group with no owner goes to the member's database.
local members, owners = KEYS[1], KEYS[2]
local group, me, ttl, database = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]

expire(members)
if database ~= '' then
  local owner = redis.call('HGET', owners, group) or ''
  if owner ~= '' and owner ~= database then
    return owner
  end
  redis.call('HSET', owners, group, database)
end
redis.call('ZADD', members, now() + ttl, me)
return ''
