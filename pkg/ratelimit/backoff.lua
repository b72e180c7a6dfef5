-- Pauses a limit, and slows it unless it is paused already.
--
-- KEYS[1]  is the limit's hash, as take.lua describes it
-- ARGV[1]  is the length of the pause
-- ARGV[2]  is the least gap while slowed, or 0 to leave the gap as it is
-- ARGV[3]  is maxGap
-- ARGV[4]  is how long to keep the hash after the pause
--
-- Times are in microseconds. Returns 0.

local clock = redis.call("TIME")
local now = clock[1] * 1000000 + clock[2]
local pace = redis.call("HMGET", KEYS[1], "resume", "gap")
local resume, gap, least = tonumber(pace[1] or 0), tonumber(pace[2] or 0), tonumber(ARGV[2])

if least > 0 and resume <= now then
  gap = math.min(math.max(2 * gap, least), math.max(tonumber(ARGV[3]), least))
end
resume = math.max(resume, now + ARGV[1])
redis.call("HSET", KEYS[1], "resume", string.format("%.0f", resume), "gap", gap)
redis.call("PEXPIRE", KEYS[1], math.ceil((resume - now + ARGV[4]) / 1000))
return 0
