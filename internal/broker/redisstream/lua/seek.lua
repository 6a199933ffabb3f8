-- Returns the position of a time on each stream.
local found = {}
for i = 2, #KEYS do
  found[i - 1] = seek(KEYS[1], KEYS[i], ARGV[1])
end
return found
