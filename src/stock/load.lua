-- Takes, renews or gives up the lock under which an entry is loaded. Returns whether the caller held it.

local LOCK_MS = 5000
local entry, step = next_entry(), next_arg()
-- A lock from before a restart or a new generation is worthless: what was projected under it may be gone.
local token = LOADED .. next_arg()
local loader, deadline, generation = unpack(call('HMGET', entry.key, 'loader', 'loader_until', 'generation'))

if step == 'begin' then
  if entry.loaded or (loader and NOW < tonumber(deadline) and string.sub(loader, 1, #LOADED) == LOADED) then return 0 end
  -- A generation begins when nothing is held, so what was admitted before it is MySQL's to say.
  if (generation or '0') ~= GENERATION then call('HSET', entry.key, 'admitted', 0) end
  if (call('HGET', entry.limits, '') or '0') ~= GENERATION then call('UNLINK', entry.limits) end
  -- No buyer has an empty id. The field also makes both hashes exist, so that they can be given their TTL.
  call('HSET', entry.limits, '', GENERATION)
  call('HSET', entry.latest, '', '0')
  call('HSET', entry.key, 'generation', GENERATION)
elseif loader ~= token then
  return 0
end

if step == 'begin' or step == 'renew' then
  call('HSET', entry.key, 'loader', token, 'loader_until', NOW + LOCK_MS)
else
  call('HDEL', entry.key, 'loader', 'loader_until')
  if step == 'finish' then call('HSET', entry.key, 'loaded', LOADED) end
end
touch(entry)
return 1
