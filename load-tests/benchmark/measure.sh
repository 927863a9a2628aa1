# shellcheck shell=bash
# Runs load against a contestant, and adds a line for each round to $RIG/rounds.jsonl.

# By contestant: what to call, the name of the process that answers, and wrk's connections and kind of calls.
declare -A URL=() PROCESS=() CONNECTIONS=() CALLS=() WARMED=()
TICK_MICROS=$((1000000 / $(getconf CLK_TCK)))

# aim NAME URL PROCESS CONNECTIONS CALLS
aim() { URL[$1]=$2 PROCESS[$1]=$3 CONNECTIONS[$1]=$4 CALLS[$1]=$5; }

# load NAME SECONDS [strict]: prints the calls, their rate, and p50 and p99 in microseconds.
load() {
  local result
  result=$(wrk --threads 1 --connections "${CONNECTIONS[$1]}" --duration "$2" --timeout 20 \
    --script "$BENCHMARK/wrk.lua" "${URL[$1]}" -- "${CALLS[$1]}" "$EPOCHREALTIME" "${3:-}" | tee -a "$RIG/wrk.log" | tail -n 1)
  [[ $result == "ok "* ]] || die "$1: $result. The logs are in $RIG"
  echo "${result#ok }"
}

warm() {
  local seconds=$WARM_UP
  [[ -z ${WARMED[$1]:-} ]] || return 0
  case ${PROCESS[$1]} in
    sluice | baseline | durable) ;;
    spring) seconds=$((WARM_UP * 3)) ;; # It has far more code to compile.
    *) seconds=1 ;;
  esac
  load "$1" "$seconds" strict >/dev/null
  WARMED[$1]=yes
}

cpu_micros() {
  [[ -n ${PID[$1]:-} ]] || { echo 0 && return; }
  awk -v tick=$TICK_MICROS '{ printf "%.0f\n", ($14 + $15) * tick }' "/proc/${PID[$1]}/stat"
}

measure() {
  local process=${PROCESS[$1]} gateway redis result calls rate p50 p99
  gateway=$(cpu_micros "$process") redis=$(cpu_micros "$process-redis")
  result=$(load "$1" "$DURATION")
  gateway=$(($(cpu_micros "$process") - gateway)) redis=$(($(cpu_micros "$process-redis") - redis))
  read -r calls rate p50 p99 <<<"$result"
  keep "$1" calls "$calls" rate "$rate" p50 "$p50" p99 "$p99" gateway $gateway redis $redis kib "$(resident_kib "$process")"
}

measure_idle() {
  local gateway redis
  gateway=$(cpu_micros "$1") redis=$(cpu_micros "$1-redis")
  sleep "$DURATION"
  keep "$1" seconds "$DURATION" gateway $(($(cpu_micros "$1") - gateway)) redis $(($(cpu_micros "$1-redis") - redis))
}

# pace NAME URL
pace() {
  local result p50 p99
  result=$(node "$BENCHMARK/pace.mjs" "$2" 1000 "$DURATION")
  read -r p50 p99 <<<"$result"
  keep "$1" p50 "$p50" p99 "$p99"
}

# weigh NAME REDIS_PORT: what the calls of one round add to Redis, under a limit whose window outlasts it.
weigh() {
  local upstream=${URL[$1]%/item} result key bytes=0
  result=$(load "$1" "$DURATION")
  for key in $(redis-cli -p "$2" --scan --pattern "sluice:v1:{${upstream##*/}}:*"); do
    bytes=$((bytes + $(redis-cli -p "$2" memory usage "$key" samples 0) + 0))
  done
  keep "$1" calls "${result%% *}" bytes $bytes
}

# keep NAME [FIELD NUMBER]...
keep() { echo "{\"name\": \"$1\"$(printf ', "%s": %s' "${@:2}")}" >>"$RIG/rounds.jsonl"; }
