-- Appends records, all or none, leaving out those that an earlier try has stored. After the first two
-- arguments come four for each record: the index of its stream in KEYS, its key, its value and its
-- outbox position.
local last_ids, published = KEYS[1], KEYS[2]
local ttl, tag = ARGV[1], ARGV[2]

-- Redis does not undo a script that fails half-way. So whatever could fail, for lack of a right or on
-- a key of the wrong type, is tried once before the first entry is added.
local stored = tonumber(redis.call('GET', published) or 0)
redis.call('SET', published, stored, 'PX', ttl)
local time, ms, seq = now(), {}, {}
for i = 3, #KEYS do
  local last = last_id(last_ids, KEYS[i])
  redis.call('HSET', last_ids, KEYS[i], last)
  redis.call('XLEN', KEYS[i])
  ms[i], seq[i] = split(last)
end

for a = 3 + 4 * stored, #ARGV, 4 do
  local i = tonumber(ARGV[a])
  ms[i], seq[i] = math.max(ms[i], time), seq[i] + 1
  redis.call('XADD', KEYS[i], join(ms[i], seq[i]), 'key', ARGV[a + 1], 'value', ARGV[a + 2], 'outbox', ARGV[a + 3], 'tag', tag)
  stored = stored + 1
end
for i = 3, #KEYS do
  redis.call('HSET', last_ids, KEYS[i], join(ms[i], seq[i]))
end
redis.call('SET', published, stored, 'PX', ttl)
return 0
