-- Applies what MySQL has committed. Any part may come late, twice or out of order, and to an entry that is not loaded.
-- Returns the places of the settled orders that had no hold.

local RESULT_TTL_MS = next_arg()
local days = next_days()

local function later(a, b)
  return (#a > #b or (#a == #b and a > b)) and a or b
end

local wanted = {}

local function want(key, field)
  wanted[key] = wanted[key] or {}
  table.insert(wanted[key], field)
end

local entries = {}
for i = 1, next_number() do
  local entry = next_entry()
  local version, stocked, ordered, returned, locked = next_number(), next_arg(), next_number(), next_arg(), next_arg()
  local goods_version, goods = next_number(), next_arg()
  entry.fields, entries[i] = {}, entry
  if version > entry.stock_version then
    entry.ordered = ordered
    entry.fields = { 'stock_version', version, 'stocked', stocked, 'ordered', ordered, 'returned', returned, 'locked', locked }
  end
  if goods_version > entry.version then
    for _, value in ipairs({ 'version', goods_version, 'goods', goods }) do table.insert(entry.fields, value) end
  end
end

-- The entry of any goods in the group, the buyer, and the row's ordered, returned and last order.
local BUYER_ARGS = 5
local first_buyer = args_read + 2
local last_buyer = first_buyer + (next_number() - 1) * BUYER_ARGS
for at = first_buyer, last_buyer, BUYER_ARGS do want(entries[tonumber(ARGV[at])].limits, ARGV[at + 1]) end
args_read = last_buyer + BUYER_ARGS - 1

-- Orders that the gate may not know: their request keys, and which buyer's latest they may be.
local latest = {}
for _ = 1, next_number() do
  local sn, buyer, day = next_arg(), next_arg(), days[next_number()]
  if day then put(day, next_arg(), next_arg()) end
  for _ = 1, next_number() do
    local orders = entries[next_number()].latest
    want(orders, buyer)
    latest[#latest + 1] = { orders, buyer, sn }
  end
end

local failures = {}
for i = 1, next_number() do
  local failure = { sn = next_arg(), buyer = next_arg(), lines = {} }
  for j = 1, next_number() do
    failure.lines[j] = { entry = entries[next_number()], quantity = next_number() }
    want(failure.lines[j].entry.limits, failure.buyer)
  end
  failures[i] = failure
end
for key, fields in pairs(wanted) do read(key, fields) end

-- Redis lets a script go on once it has written, even if it is full. Deleting comes first, so settling frees memory.
local was_held, unheld, counts = {}, {}, { stored = 0, failed = 0 }
for place = 1, next_number() do
  local key, sn, status = next_key(), next_arg(), next_arg()
  if call('HDEL', HOLDS, sn) == 1 then
    -- Any later change to the order has deleted the hold, so an answer that is cached here is never an old one.
    call('SET', key, status, 'PX', RESULT_TTL_MS)
    if string.sub(status, 1, 1) == '2' then
      counts.stored = counts.stored + 1
    else
      counts.failed, was_held[sn] = counts.failed + 1, true
    end
  else
    call('DEL', key)
    unheld[#unheld + 1] = place
  end
end

for _ = 1, next_number() do
  counts.stored = counts.stored + call('HDEL', HOLDS, next_arg())
  call('DEL', next_key())
end

for _, failure in ipairs(failures) do
  if was_held[failure.sn] then
    for _, line in ipairs(failure.lines) do
      local entry = line.entry
      local admitted, returned, ordered, last = buyer_in(entry.limits, failure.buyer)
      entry.admitted = entry.admitted - line.quantity
      put_buyer(entry.limits, failure.buyer, admitted - line.quantity, returned, ordered, last == failure.sn and '0' or last)
    end
    if #failure.lines == 0 then call('HSET', GATE, 'damaged', 1) end
  end
end

for at = first_buyer, last_buyer, BUYER_ARGS do
  local limits, buyer = entries[tonumber(ARGV[at])].limits, ARGV[at + 1]
  local admitted, returned, ordered, last = buyer_in(limits, buyer)
  returned, ordered = max(returned, tonumber(ARGV[at + 3])), max(ordered, tonumber(ARGV[at + 2]))
  put_buyer(limits, buyer, admitted, returned, ordered, last == ARGV[at + 4] and last or later(last, ARGV[at + 4]))
end

for _, each in ipairs(latest) do
  local orders, buyer, sn = unpack(each)
  put(orders, buyer, later(values[orders][buyer] or '0', sn))
end

write_hashes(days)
for _, entry in ipairs(entries) do
  call('HSET', entry.key, 'admitted', max(entry.admitted, entry.ordered), unpack(entry.fields))
  touch(entry)
end
for name, count in pairs(counts) do
  if count > 0 then call('HINCRBY', GATE, name, count) end
end

-- Nothing says which units a damaged hold counted. Once no order is pending, every entry can be counted afresh.
if call('HLEN', HOLDS) == 0 and call('HDEL', GATE, 'damaged') == 1 then call('HINCRBY', GATE, 'generation', 1) end
return unheld
