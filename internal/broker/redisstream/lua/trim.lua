-- Drops the entries that every group has acknowledged and that are older than the retention.
local cutoff = now() - tonumber(ARGV[1])

for _, stream in ipairs(KEYS) do
  local ms, seq, read = cutoff, 0, false
  for _, position in pairs(positions(stream)) do
    local groupMs, groupSeq = split(position)
    if groupMs < ms or groupMs == ms and groupSeq < seq then
      ms, seq = groupMs, groupSeq + 1
    end
    read = true
  end
  if read then
    redis.call('XTRIM', stream, 'MINID', join(ms, seq))
  end
end
return 0
