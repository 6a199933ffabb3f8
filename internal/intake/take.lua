-- Returns the held batch as {stamp, time, records...}, first moving one out of the list if there
-- is none. Returns {} if the list is empty too, and nil while another worker has the batch.
local list, held, state = KEYS[1], KEYS[2], KEYS[3]
local me, stamp = ARGV[1], ARGV[2]
local lease, maxRecords, maxBytes = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])

local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local function whole(n)
  return string.format('%d', n)
end

local was = redis.call('HMGET', state, 'stamp', 'time', 'next', 'worker', 'until')
local time = was[2]
if redis.call('EXISTS', held) == 0 then
  local count, bytes = 0, 0
  while count < maxRecords and bytes < maxBytes do
    -- LMOVE would do, but a full Redis refuses it, and taking records is what makes room.
    local record = redis.call('RPOP', list)
    if not record then
      break
    end
    redis.call('RPUSH', held, record)
    count, bytes = count + 1, bytes + #record
  end
  if count == 0 then
    return {}
  end
  -- Each record gets a microsecond of its own, later than all before it, since the later of a
  -- follow and an unfollow wins.
  time = whole(math.max(now, tonumber(was[3] or 0)))
  redis.call('HSET', state, 'next', whole(time + count))
elseif was[1] then
  if was[4] ~= me and tonumber(was[5]) > now then
    return false
  end
  stamp = was[1]
  redis.call('HDEL', state, 'worker') -- A full Redis allows the HSET below only after another write.
else
  time = whole(now) -- The state was evicted or deleted. A new stamp risks a repeat, but loses nothing.
end
redis.call('HSET', state, 'stamp', stamp, 'time', time, 'worker', me, 'until', whole(now + lease))

local batch = redis.call('LRANGE', held, 0, -1)
table.insert(batch, 1, time)
table.insert(batch, 1, stamp)
return batch
