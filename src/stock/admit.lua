-- Admits or refuses a batch of orders, each for all of its lines or none. Returns one answer for each.
-- Orders are judged cart by cart: those of one batch came at the same moment, so any order among them is fair.
-- The batch is JSON, which costs less to take apart than arguments do: `batch.rs` describes it.

local PENDING_TTL_MS, batch = next_arg(), cjson.decode(next_arg())
local days = next_days()

local entries = {}
for i, copy in ipairs(batch.goods) do
  local entry, id = next_entry(), copy.id
  -- The caller took the terms from its copy of the goods, so that copy must be the latest.
  entry.stale = not entry.loaded or entry.version ~= copy.version
  entry.shut = (copy.starts and NOW < copy.starts and 'not_started ' .. id) or (copy.ends and NOW >= copy.ends and 'ended ' .. id)
  entry.id, entries[i] = id, entry
end

-- The first order of each request key that has one.
local requests, firsts = batch.requests, {}
for _, day in ipairs(days) do
  if call('EXISTS', day) == 1 then
    for request, first in pairs(read(day, requests)) do firsts[request] = firsts[request] or first end
  end
end

-- Why nobody can have this cart, whatever the limits and the stock.
local function objection(cart)
  local shut
  for _, line in ipairs(cart.lines) do
    local entry = entries[line.goods]
    if cart.stale or entry.stale then return 'stale' end
    shut = shut or entry.shut
  end
  return shut or (cart.barred and 'barred')
end

local function over_limit(cart, buyer)
  local groups = cart.groups
  for i = 1, #groups do
    local group = groups[i]
    local entry = entries[group.goods]
    local admitted, returned, _, last = buyer_in(entry.limits, buyer)
    if admitted - returned + group.units > group.limit then return 'limit_reached ' .. entry.id .. ' ' .. last end
  end
end

local function shortage(cart)
  for _, line in ipairs(cart.lines) do
    local entry = entries[line.goods]
    if entry.stocked + entry.returned - entry.admitted < line.units then return 'sold_out ' .. entry.id end
  end
end

-- Each order that comes with a hold has a status key, and as arguments its number, the hold and its request key's value.
local HOLD_ARGS = 3
local statuses, accepted = {}, 0

local function admit(cart, buyer, request, place)
  local at = args_read + (place - 1) * HOLD_ARGS
  local sn = ARGV[at + 1]
  put(HOLDS, sn, ARGV[at + 2])
  if request ~= '' then
    firsts[request] = ARGV[at + 3]
    put(days[1], request, ARGV[at + 3])
  end
  for i = 1, #cart.lines do
    local line = cart.lines[i]
    local entry = entries[line.goods]
    entry.admitted, entry.changed = entry.admitted + line.units, true
    put(entry.latest, buyer, sn)
  end
  for i = 1, #cart.groups do
    local group = cart.groups[i]
    local limits = entries[group.goods].limits
    local admitted, returned, ordered = buyer_in(limits, buyer)
    put_buyer(limits, buyer, admitted + group.units, returned, ordered, sn)
  end
  -- `poll.rs` reads this.
  statuses[KEYS[keys_read + place]] = '1' .. RUN .. string.char(#buyer) .. buyer
  accepted = accepted + 1
end

local answers, count, places, refused = {}, 0, 0, 0
for _, cart in ipairs(batch.carts) do
  local buyers, objected, short = cart.buyers, objection(cart), shortage(cart)
  if not objected then
    for _, group in ipairs(cart.groups) do read(entries[group.goods].limits, buyers) end
  end
  for i = 1, #buyers do
    local buyer, request = buyers[i], requests[count + i]
    local answer = objected or over_limit(cart, buyer) or short
    if firsts[request] then
      answer = 'replay ' .. firsts[request]
    elseif answer then
      if answer ~= 'stale' then refused = refused + 1 end
    elseif cart.held then
      admit(cart, buyer, request, places + i)
      answer, short = 'admitted', shortage(cart)
    else
      answer = 'open'
    end
    answers[count + i] = answer
  end
  count, places = count + #buyers, places + (cart.held and #buyers or 0)
end

-- If Redis is full, it refuses the first write and so all of them.
if refused > 0 then call('HINCRBY', GATE, 'refused', refused) end
if accepted > 0 then
  call('HINCRBY', GATE, 'accepted', accepted)
  write_hashes(days)
  for key, status in pairs(statuses) do call('SET', key, status, 'PX', PENDING_TTL_MS) end
  for _, entry in ipairs(entries) do
    if entry.changed then
      call('HSET', entry.key, 'admitted', entry.admitted)
      touch(entry)
    end
  end
end
return table.concat(answers, '\n')
