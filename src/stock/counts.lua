-- For the audit: each loaded entry's counters as they are stored, and the size of its limit group.

local counts = {}
for i = 1, next_number() do
  local entry = next_entry()
  counts[i] = entry.loaded and {
    entry.stock_version, entry.stocked, entry.returned, entry.admitted,
    call('HGET', entry.key, 'locked'), call('HLEN', entry.limits) - 1,
  }
end
return counts
