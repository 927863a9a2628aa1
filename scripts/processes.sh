# shellcheck shell=bash
# Runs named background processes that end with the calling shell. Source lib.sh first.

# keep_processes_in FOLDER: empties it, and makes it $RIG, where each process has its log.
keep_processes_in() {
  need node nodejs nodejs
  RIG=$PWD/$1
  rm -rf "$RIG"
  mkdir -p "$RIG"
  declare -gA PID=()
  trap stop_all EXIT
  trap 'exit 130' INT TERM
}

stop_all() {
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

free_port() {
  node -e "const s = net.createServer().listen(0, '127.0.0.1', () => { console.log(String(s.address().port)); s.close(); })"
}
