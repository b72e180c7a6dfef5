-- Takes a turn under every limit, or under none: GCRA with a burst of one. It
-- reads Redis's clock, so the workers' clocks need not agree. It keeps the last
-- turn and not the next, so that a new rate applies at once.
--
-- KEYS[i]     is limit i's hash: last (turn), resume (end of a pause), gap (while slowed)
-- ARGV[1..3]  are recovery, negligibleGap and memory
-- ARGV[3 + i] is limit i's interval
--
-- Times are in microseconds. Returns 0 if the turn was taken, and otherwise the
-- time to wait.

local clock = redis.call("TIME")
local now = clock[1] * 1000000 + clock[2]
local recovery, negligible, memory = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])

local wait, gaps = 0, {}
for i, key in ipairs(KEYS) do
  local pace = redis.call("HMGET", key, "last", "resume", "gap")
  gaps[i] = tonumber(pace[3] or 0)
  wait = math.max(wait, (pace[1] or 0) + math.max(tonumber(ARGV[3 + i]), gaps[i]) - now, (pace[2] or 0) - now)
end
if wait > 0 then
  return wait
end

for i, key in ipairs(KEYS) do
  local gap = math.floor(gaps[i] * recovery)
  if gap < negligible then
    gap = 0
  end
  local interval = math.max(tonumber(ARGV[3 + i]), gap)
  if interval > 0 then
    -- Lua would print so large a number in exponent form, and round it.
    redis.call("HSET", key, "last", string.format("%.0f", now), "gap", gap)
    redis.call("PEXPIRE", key, math.ceil((interval + memory) / 1000))
  elseif gaps[i] > 0 then
    redis.call("DEL", key)
  end
end
return 0
