-- For each goods, and each of its buyers: their latest order, '0' if they have none, or '' if the entry is not loaded.

local answers = {}
for _ = 1, next_number() do
  local loaded, key, count = call('HGET', next_key(), 'loaded') == LOADED, next_key(), next_number()
  local found = call('HMGET', key, unpack(ARGV, args_read + 1, args_read + count))
  for i = 1, count do answers[#answers + 1] = loaded and (found[i] or '0') or '' end
  args_read = args_read + count
end
return table.concat(answers, ' ')
