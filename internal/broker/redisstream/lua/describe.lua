-- Describes each stream as JSON, all at one instant.
local found = {}
for i = 2, #KEYS do
  local groups = positions(KEYS[i])
  found[i - 1] = cjson.encode({
    head = head(KEYS[1], KEYS[i]),
    first = seek(KEYS[1], KEYS[i], '0'),
    groups = next(groups) and groups or nil,
  })
end
return found
