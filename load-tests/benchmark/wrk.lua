-- Arguments: the calls to make, a name for this run, and "strict" to read every status. The calls are "payments", each
-- with a new key, or a number of Merchant-Id values to go through (0 for none).
-- wrk itself counts a status from 400 on; reading the others costs it CPU that the contestant would then lack.
-- luacheck: globals wrk setup init request response done strays
local threads = {}
strays = 0

function setup(thread)
  threads[#threads + 1] = thread
end

local function payments(run)
  local headers = { Host = wrk.headers.Host, ["Content-Type"] = "application/json", ["Idempotency-Key"] = run .. "-%d" }
  local template, order = wrk.format("POST", nil, headers, '{"amount":1500,"currency":"usd","customer":"c-1"}'), 0
  return function()
    order = order + 1
    return template:format(order)
  end
end

local function merchants(count)
  local requests, turn = {}, 0
  for key = 1, count do
    requests[key] = wrk.format(nil, nil, { Host = wrk.headers.Host, ["Merchant-Id"] = "merchant-" .. key })
  end
  return function()
    turn = turn % count + 1
    return requests[turn]
  end
end

function init(args)
  if args[1] == "payments" then
    request = payments(args[2])
  elseif args[1] ~= "0" then
    request = merchants(tonumber(args[1]))
  end
  if args[3] == "strict" then
    response = function(status)
      strays = strays + (status == 200 and 0 or 1)
    end
  end
end

function done(summary, latency)
  local errors = summary.errors
  local refused = math.max(errors.status, threads[1]:get("strays"))
  local broken = errors.connect + errors.read + errors.write + errors.timeout
  if refused + broken > 0 or summary.requests == 0 then
    print(("of %d answers %d were not 200, and %d calls broke"):format(summary.requests, refused, broken))
  else
    local rate = summary.requests / summary.duration * 1e6
    print(("ok %d %d %d %d"):format(summary.requests, rate, latency:percentile(50), latency:percentile(99)))
  end
end
