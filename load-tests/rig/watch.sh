# shellcheck shell=bash
# Watches the replicas' memory and open files from outside, through /proc.

row() { printf '  %-5s%-42s%8s  %s\n' "$@"; }

# judge NAME VALUE MOST
judge() {
  local verdict=ok
  (($2 <= $3)) || verdict=FAIL
  row $verdict "$1" "$2" "<=$3"
  [[ $verdict == ok ]]
}

open_files() {
  local files=("/proc/${PID[$1]}/fd"/*)
  echo ${#files[@]}
}

# watch_replicas WHILE: samples once a second for as long as WHILE runs, then judges each replica.
watch_replicas() {
  local n failed=0 files=()
  for n in "${!PROXY_PORT[@]}"; do files[n]=$(open_files "replica-$n"); done
  while kill -0 "${PID[$1]}" 2>/dev/null; do
    for n in "${!PROXY_PORT[@]}"; do resident_kib "replica-$n" >>"$RIG/replica-$n.rss"; done
    sleep 1
  done
  for n in "${!PROXY_PORT[@]}"; do
    # Caches and the heap fill during the first half. After that, memory must be level.
    judge "replica-$n MiB, last fifth of the run" "$(peak_mib "$n" 5)" $(($(peak_mib "$n" 3) * 115 / 100)) || failed=1
    # Connections to Redis that are opened on first use stay open.
    judge "replica-$n open files afterwards" "$(open_files "replica-$n")" $((files[n] + 8)) || failed=1
  done
  return $failed
}

# peak_mib N FIFTH
peak_mib() {
  awk -v fifth="$2" '{ kib[NR] = $1 }
    END { for (i = int(NR * (fifth - 1) / 5) + 1; i <= NR * fifth / 5; i++) if (kib[i] > most) most = kib[i]; print int(most / 1024) }' \
    "$RIG/replica-$1.rss"
}
