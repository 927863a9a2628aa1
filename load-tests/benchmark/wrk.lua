-- Arguments: how many Merchant-Id values to go through (0 for none), and "strict" to read every status.
-- wrk itself counts a status from 400 on; reading the others costs it CPU that the contestant would then lack.
-- luacheck: globals wrk setup init request response done strays
local threads = {}
strays = 0

function setup(thread)
  threads[#threads + 1] = thread
end

function init(args)
  local requests, turn = {}, 0
  for key = 1, tonumber(args[1]) do
    requests[key] = wrk.format(nil, nil, { Host = wrk.headers.Host, ["Merchant-Id"] = "merchant-" .. key })
  end
  if #requests > 0 then
    request = function()
      turn = turn % #requests + 1
      return requests[turn]
    end
  end
  if args[2] == "strict" then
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
