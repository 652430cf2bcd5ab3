-- Reads entries: for each the goods as JSON, the free units and the locked ones, or nothing if it is not loaded.

local entries = {}
for i = 1, #KEYS - keys_read do
  local field = call('HMGET', next_key(), 'loaded', 'goods', 'stocked', 'returned', 'admitted', 'locked')
  entries[i] = field[1] == LOADED and { field[2], max(0, field[3] + field[4] - field[5]), field[6] }
end
return entries
