-- Appends records, all or none. ARGV holds for each the index of its stream in KEYS, its key, its
-- value and its outbox position.
local heads = KEYS[1]

local time, ms, seq = now(), {}, {}
for i = 2, #KEYS do
  ms[i], seq[i] = split(head(heads, KEYS[i]))
  ms[i] = math.max(ms[i], time)
end
for a = 1, #ARGV, 4 do
  local i = tonumber(ARGV[a])
  seq[i] = seq[i] + 1
  redis.call('XADD', KEYS[i], join(ms[i], seq[i]), 'key', ARGV[a + 1], 'value', ARGV[a + 2], 'outbox', ARGV[a + 3])
end
for i = 2, #KEYS do
  redis.call('HSET', heads, KEYS[i], join(ms[i], seq[i]))
end
return 0
