-- Describes each stream as JSON, all at one instant.
local found = {}
for i = 2, #KEYS do
  local groups = positions(KEYS[i])
  local newest = redis.call('XREVRANGE', KEYS[i], '+', '-', 'COUNT', 1)[1]
  found[i - 1] = cjson.encode({
    last = last_id(KEYS[1], KEYS[i]),
    first = seek(KEYS[1], KEYS[i], '0'),
    newest = newest and newest[1] or nil,
    groups = next(groups) and groups or nil,
  })
end
return found
