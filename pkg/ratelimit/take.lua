-- Takes a turn under every limit, or under none: GCRA with a burst of one. It
-- reads Redis's clock, so the workers' clocks need not agree. It keeps the last
-- turn and not the next, so that a new rate applies at once.
--
-- KEYS[i]  holds the time of limit i's last turn, in microseconds
-- ARGV[i]  is limit i's interval, in microseconds
--
-- Returns 0 if the turn was taken, and otherwise the microseconds to wait.

local clock = redis.call("TIME")
local now = clock[1] * 1000000 + clock[2]

local wait = 0
for i, key in ipairs(KEYS) do
  local last = tonumber(redis.call("GET", key) or 0)
  wait = math.max(wait, last + tonumber(ARGV[i]) - now)
end
if wait > 0 then
  return wait
end

for i, key in ipairs(KEYS) do
  -- Lua would print so large a number in exponent form, and round it.
  redis.call("SET", key, string.format("%.0f", now), "PX", math.ceil(ARGV[i] / 1000) + 1000)
end
return 0
