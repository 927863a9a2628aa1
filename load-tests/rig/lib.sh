# shellcheck shell=bash
# Starts Redis, the practice partner and replicas on loopback, and ends them when the calling shell exits.
# Call open_rig first. SLUICE_CMD names a program to run in place of the jar, such as target/sluice-runner.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"

# open_rig NAME: logs go to $RIG, and replicas serve $RIG/sluice.yaml.
open_rig() {
  need node nodejs nodejs
  need curl curl curl
  need redis-server redis-server redis-server
  need redis-cli redis-tools redis-server
  if [[ -n ${SLUICE_CMD:-} ]]; then
    read -ra SLUICE <<<"$SLUICE_CMD"
  else
    need_jar
    SLUICE=("$JAVA" -Xmx192m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+ExitOnOutOfMemoryError -jar "$JAR")
  fi
  RIG=$PWD/target/load-tests/$1
  rm -rf "$RIG"
  mkdir -p "$RIG"
  declare -gA PID=()
  PROXY_PORT=() ADMIN_PORT=()
  trap close_rig EXIT
  trap 'exit 130' INT TERM
}

close_rig() {
  local name
  for name in "${!PID[@]}"; do stop "$name" KILL; done
}

# spawn NAME COMMAND...
spawn() {
  "${@:2}" >>"$RIG/$1.log" 2>&1 &
  PID[$1]=$!
}

# stop NAME SIGNAL
stop() {
  {
    kill "-$2" "${PID[$1]}"
    wait "${PID[$1]}"
  } 2>/dev/null || true
  unset "PID[$1]"
}

# await NAME COMMAND...: tries the command for a minute, or until NAME has exited.
await() {
  local deadline=$((SECONDS + 60))
  until "${@:2}" >/dev/null 2>&1; do
    if ((SECONDS > deadline)) || ! kill -0 "${PID[$1]}" 2>/dev/null; then
      tail -n 20 "$RIG/$1.log" >&2
      die "$1 did not come up; its log is $RIG/$1.log"
    fi
    sleep 0.1
  done
}

fetch() { curl --silent --fail --noproxy 127.0.0.1 --max-time 5 "$@"; }

free_port() {
  node -e "const s = net.createServer().listen(0, '127.0.0.1', () => { console.log(String(s.address().port)); s.close(); })"
}

# Sets REDIS_PORT and REDIS_URL, which later replicas use.
start_redis() {
  REDIS_PORT=$(free_port)
  REDIS_URL=redis://127.0.0.1:$REDIS_PORT
  spawn redis redis-server --bind 127.0.0.1 --port "$REDIS_PORT" --dir "$RIG" --save ''
  await redis redis-cli -p "$REDIS_PORT" ping
}

# Exports PARTNER_URL, for policies to name.
start_partner() {
  local port
  port=$(free_port)
  export PARTNER_URL=http://127.0.0.1:$port
  spawn partner node load-tests/rig/partner.mjs "$port"
  await partner fetch "$PARTNER_URL/_/connections"
}

# launch_replica N: starts replica-N without waiting, on the ports that it had before, if any.
launch_replica() {
  : "${PROXY_PORT[$1]:=$(free_port)}" "${ADMIN_PORT[$1]:=$(free_port)}"
  spawn "replica-$1" env SLUICE_CONFIG="$RIG/sluice.yaml" SLUICE_REPLICA_ID="replica-$1" \
    SLUICE_PROXY_HOST=127.0.0.1 SLUICE_PROXY_PORT="${PROXY_PORT[$1]}" \
    SLUICE_ADMIN_HOST=127.0.0.1 SLUICE_ADMIN_PORT="${ADMIN_PORT[$1]}" \
    QUARKUS_REDIS_HOSTS="${REDIS_URL:-}" "${SLUICE[@]}"
}

await_replica() { await "replica-$1" fetch "http://127.0.0.1:${ADMIN_PORT[$1]}/q/health/ready"; }

# start_replicas COUNT: exports their addresses, with commas between, as SLUICE_URL.
start_replicas() {
  local n
  export SLUICE_URL=
  for ((n = 1; n <= $1; n++)); do launch_replica $n; done
  for ((n = 1; n <= $1; n++)); do
    await_replica $n
    SLUICE_URL+=${SLUICE_URL:+,}http://127.0.0.1:${PROXY_PORT[n]}
  done
}

resident_kib() { ps -o rss= -p "${PID[$1]}" | tr -d ' '; }
