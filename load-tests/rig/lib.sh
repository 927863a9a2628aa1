# shellcheck shell=bash
# Starts Redis, the practice partner and replicas on loopback, and ends them when the calling shell exits.
# Call open_rig first. SLUICE_CMD names a program to run in place of the jar, such as target/sluice-runner.

# shellcheck source=scripts/lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
# shellcheck source=scripts/processes.sh
source scripts/processes.sh

# open_rig NAME: logs go to $RIG, and replicas serve $RIG/sluice.yaml.
open_rig() {
  need curl curl curl
  need redis-server redis-server redis-server
  need redis-cli redis-tools redis-server
  if [[ -n ${SLUICE_CMD:-} ]]; then
    read -ra SLUICE <<<"$SLUICE_CMD"
  else
    need_jar
    SLUICE=("$JAVA" -Xmx192m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:+ExitOnOutOfMemoryError -jar "$JAR")
  fi
  keep_processes_in "target/load-tests/$1"
  PROXY_PORT=() ADMIN_PORT=()
}

fetch() { curl --silent --fail --noproxy 127.0.0.1 --max-time 5 "$@"; }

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

# settings_of N: puts replica-N's environment in SETTINGS, with the ports that it had before, if any.
settings_of() {
  : "${PROXY_PORT[$1]:=$(free_port)}" "${ADMIN_PORT[$1]:=$(free_port)}"
  SETTINGS=(SLUICE_CONFIG="$RIG/sluice.yaml" SLUICE_REPLICA_ID="replica-$1" QUARKUS_REDIS_HOSTS="${REDIS_URL:-}"
    SLUICE_PROXY_HOST=127.0.0.1 SLUICE_PROXY_PORT="${PROXY_PORT[$1]}"
    SLUICE_ADMIN_HOST=127.0.0.1 SLUICE_ADMIN_PORT="${ADMIN_PORT[$1]}")
}

# launch_replica N: starts replica-N without waiting.
launch_replica() {
  settings_of "$1"
  spawn "replica-$1" env "${SETTINGS[@]}" "${SLUICE[@]}"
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
