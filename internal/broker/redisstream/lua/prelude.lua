-- Every script starts with these functions. id.go explains the ids.

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function split(id)
  local ms, seq = string.match(id, '(%d+)-(%d+)')
  return tonumber(ms), tonumber(seq)
end

local function join(ms, seq)
  return string.format('%d-%d', ms, seq)
end

-- Turns a reply of the form {name, value, name, value...} into a table.
local function byName(fields)
  local values = {}
  for i = 1, #fields, 2 do
    values[fields[i]] = fields[i + 1]
  end
  return values
end

-- The last id ever written to a stream, which may since have been trimmed.
local function last_id(last_ids, stream)
  return redis.call('HGET', last_ids, stream) or '0-0'
end

-- The position before the first entry at or after a time in milliseconds, or the end for '$'.
local function seek(last_ids, stream, time)
  local entry = time ~= '$' and redis.call('XRANGE', stream, time, '+', 'COUNT', 1)[1]
  if not entry then
    return last_id(last_ids, stream)
  end
  local ms, seq = split(entry[1])
  return join(ms, seq - 1)
end

-- Each group's position on a stream, by name.
local function positions(stream)
  local found = {}
  if redis.call('EXISTS', stream) == 1 then
    for _, fields in ipairs(redis.call('XINFO', 'GROUPS', stream)) do
      local info = byName(fields)
      found[info['name']] = info['last-delivered-id']
    end
  end
  return found
end

-- Drops the members that have stopped beating. A full Redis lets a script add data only after some
-- other write, so calling this first also lets members go on working, which is what frees memory.
local function expire(members)
  redis.call('ZREMRANGEBYSCORE', members, '-inf', now())
end

-- Frees the streams of a group that has no members, and reports whether it had none. A member that was
-- only frozen then cannot acknowledge its batch.
local function release_stopped(members, leases)
  expire(members)
  if redis.call('ZCARD', members) > 0 then
    return false
  end
  redis.call('DEL', leases)
  return true
end
