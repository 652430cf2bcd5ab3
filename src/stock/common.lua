-- The start of every script. A script is never rolled back, so each reads first, then decides, and writes last.
-- Lua's numbers are doubles, so order numbers stay strings.

local KEYS, ARGV, call, unpack, tonumber = KEYS, ARGV, redis.call, unpack, tonumber
local format, match, max, min = string.format, string.match, math.max, math.min

local HOLDS, GATE, RUN = KEYS[1], KEYS[2], ARGV[1]
local HOUR_MS = 3600000
local ENTRY_TTL_MS, REQUEST_TTL_MS = 7 * 24 * HOUR_MS, 48 * HOUR_MS

local clock = call('TIME')
local NOW = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- An entry counts only if it was loaded from MySQL in this run of the server, and in this generation.
local GENERATION = call('HGET', GATE, 'generation') or '0'
local LOADED = RUN .. ':' .. GENERATION

local keys_read, args_read = 2, 1

local function next_key()
  keys_read = keys_read + 1
  return KEYS[keys_read]
end

local function next_arg()
  args_read = args_read + 1
  return ARGV[args_read]
end

local function next_number()
  args_read = args_read + 1
  return tonumber(ARGV[args_read])
end

-- The hashes of request keys, today's first.
local function next_days()
  return { next_key(), next_key(), next_key() }
end

-- Hashes are read and written in bulk, since a call to Redis costs more than a field does.
-- `unpack` fails at about 8,000 values.
local CHUNK = 2000
local values, writes = {}, {}

-- Returns the hash as far as it has been read. What is `put` from then on shows there at once.
local function read(key, fields)
  local known = values[key] or {}
  values[key] = known
  for first = 1, #fields, CHUNK do
    local found = call('HMGET', key, unpack(fields, first, min(first + CHUNK - 1, #fields)))
    for i = 1, #found do
      if found[i] then
        local field = fields[first + i - 1]
        known[field] = known[field] or found[i]
      end
    end
  end
  return known
end

local function put(key, field, value)
  local known, list = values[key], writes[key]
  if known then known[field] = value end
  if list then
    local count = #list
    list[count + 1], list[count + 2] = field, value
  else
    writes[key] = { field, value }
  end
end

local function write_hashes(days)
  for key, list in pairs(writes) do
    for first = 1, #list, CHUNK do
      call('HSET', key, unpack(list, first, min(first + CHUNK - 1, #list)))
    end
  end
  for _, day in ipairs(days) do
    if writes[day] then call('PEXPIRE', day, REQUEST_TTL_MS) end
  end
end

local function next_entry()
  local key, latest, limits = next_key(), next_key(), next_key()
  local field = call('HMGET', key, 'loaded', 'version', 'stock_version', 'stocked', 'returned', 'ordered', 'admitted', 'touched')
  return {
    key = key,
    latest = latest,
    limits = limits,
    loaded = field[1] == LOADED,
    version = tonumber(field[2]) or -1,
    stock_version = tonumber(field[3]) or -1,
    stocked = tonumber(field[4]) or 0,
    returned = tonumber(field[5]) or 0,
    ordered = tonumber(field[6]) or 0,
    admitted = tonumber(field[7]) or 0,
    touched = tonumber(field[8]) or 0,
  }
end

-- An entry's keys expire together, the entry itself first. Call it after writing them.
local function touch(entry)
  if entry.loaded and math.abs(NOW - entry.touched) < HOUR_MS then return end
  call('HSET', entry.key, 'touched', NOW)
  call('PEXPIRE', entry.key, ENTRY_TTL_MS)
  call('PEXPIRE', entry.latest, ENTRY_TTL_MS + HOUR_MS)
  call('PEXPIRE', entry.limits, ENTRY_TTL_MS + HOUR_MS)
end

-- A buyer's admitted, returned and ordered units in a limit group, and their last order there. They must have been read.
local function buyer_in(limits, buyer)
  local text = values[limits][buyer]
  if not text then return 0, 0, 0, '0' end
  local admitted, returned, ordered, last = match(text, '(%d+) (%d+) (%d+) (%d+)')
  return tonumber(admitted), tonumber(returned), tonumber(ordered), last
end

local function put_buyer(limits, buyer, admitted, returned, ordered, last)
  put(limits, buyer, format('%d %d %d %s', max(admitted, ordered), returned, ordered, last))
end
