-- Admits or refuses a batch of orders, each for all of its lines or none. Returns one answer for each.

local PENDING_TTL_MS = next_arg()
local days = next_request_days()
local holds = hash(HOLDS)

local known_days = {}
for _, day in ipairs(days) do
  if call('EXISTS', day.key) == 1 then known_days[#known_days + 1] = day end
end

local entries = {}
for i = 1, next_number() do
  local entry, id, version, starts, ends = next_entry(), next_arg(), next_number(), next_number(), next_number()
  entry.id, entry.sold_out, entries[i] = id, 'sold_out ' .. id, entry
  -- The caller took the terms from its copy of the goods, so that copy must be the latest.
  entry.stale = not entry.loaded or entry.version ~= version
  entry.shut = (NOW < starts and 'not_started ' .. id) or (NOW >= ends and 'ended ' .. id)
end

-- A cart is what some of the orders ask for: units of goods, and the same units by limit group.
local carts = {}
for i = 1, next_number() do
  local flaw = next_arg()
  local cart = { stale = flaw == 'stale' and flaw, barred = flaw == 'barred' and flaw, lines = {}, groups = {} }
  for j = 1, next_number() do
    local entry = entries[next_number()]
    cart.lines[j] = { entry = entry, quantity = next_number() }
    cart.stale, cart.shut = cart.stale or (entry.stale and 'stale'), cart.shut or entry.shut
  end
  for j = 1, next_number() do
    cart.groups[j] = { entry = entries[next_number()], quantity = next_number(), limit = next_number() }
  end
  cart.refusal = cart.stale or cart.shut or cart.barred
  carts[i] = cart
end

-- Each order is a cart, a buyer, a request key, and the place of its hold among the arguments that follow.
local ORDER_ARGS, HOLD_ARGS = 4, 3
local count = next_number()
local first_order = args_read + 1
local first_hold = first_order + count * ORDER_ARGS

for at = first_order, first_hold - 1, ORDER_ARGS do
  local cart, buyer, request = carts[tonumber(ARGV[at])], ARGV[at + 1], ARGV[at + 2]
  if request ~= '' then
    for i = 1, #known_days do want(known_days[i], request) end
  end
  if not cart.refusal then
    for i = 1, #cart.groups do want(cart.groups[i].entry.limits, buyer) end
  end
end
read_hashes()

local function refusal(cart, buyer, request)
  local first = days[1].values[request] or days[2].values[request] or days[3].values[request]
  if first then return 'replay ' .. first end
  if cart.refusal then return cart.refusal end
  for i = 1, #cart.groups do
    local group = cart.groups[i]
    local admitted, returned, _, last = buyer_in(group.entry.limits, buyer)
    if admitted - returned + group.quantity > group.limit then return 'limit_reached ' .. group.entry.id .. ' ' .. last end
  end
  for i = 1, #cart.lines do
    local line = cart.lines[i]
    local entry = line.entry
    if entry.stocked + entry.returned - entry.admitted < line.quantity then return entry.sold_out end
  end
end

local statuses, accepted, refused = {}, 0, 0

local function admit(cart, buyer, request, place)
  local at = first_hold + (place - 1) * HOLD_ARGS
  local sn = ARGV[at]
  put(holds, sn, ARGV[at + 1])
  if request ~= '' then put(days[1], request, ARGV[at + 2]) end
  for i = 1, #cart.lines do
    local line = cart.lines[i]
    local entry = line.entry
    entry.admitted, entry.changed = entry.admitted + line.quantity, true
    put(entry.latest, buyer, sn)
  end
  for i = 1, #cart.groups do
    local group = cart.groups[i]
    local admitted, returned, ordered = buyer_in(group.entry.limits, buyer)
    put_buyer(group.entry.limits, buyer, admitted + group.quantity, returned, ordered, sn)
  end
  statuses[KEYS[keys_read + place]] = '1' .. RUN .. string.char(#buyer) .. buyer
  accepted = accepted + 1
  return 'admitted'
end

local answers = {}
for i = 1, count do
  local at = first_order + (i - 1) * ORDER_ARGS
  local cart, buyer, request, place = carts[tonumber(ARGV[at])], ARGV[at + 1], ARGV[at + 2], ARGV[at + 3]
  local answer = refusal(cart, buyer, request)
  if not answer then
    -- An order that was expected to lose comes without a hold.
    answer = place == '' and 'open' or admit(cart, buyer, request, tonumber(place))
  elseif answer ~= 'stale' and string.sub(answer, 1, 6) ~= 'replay' then
    refused = refused + 1
  end
  answers[i] = answer
end

-- If Redis is full, it refuses the first write and so all of them.
if refused > 0 then call('HINCRBY', GATE, 'refused', refused) end
if accepted > 0 then
  call('HINCRBY', GATE, 'accepted', accepted)
  write_hashes()
  for key, status in pairs(statuses) do call('SET', key, status, 'PX', PENDING_TTL_MS) end
  for _, entry in ipairs(entries) do
    if entry.changed then
      call('HSET', entry.key, 'admitted', entry.admitted)
      touch(entry)
    end
  end
end
return table.concat(answers, '\n')
