# shellcheck shell=bash
# Starts a PostgreSQL with its default settings, so that every commit waits for the disk, and a Sluice that uses it.

STORED_ROWS=1000000

start_postgres() {
  need initdb postgresql postgresql
  # PostgreSQL refuses to run as root, and its user may be unable to reach target/.
  local as_user=()
  ((EUID != 0)) || as_user=(setpriv --reuid=nobody --regid=65534 --clear-groups)
  POSTGRES_DATA=$("${as_user[@]}" mktemp -d)
  trap 'stop_postgres; stop_all' EXIT
  PORT['postgres']=$(free_port)
  RECORDS_URL=postgresql://sluice@127.0.0.1:${PORT[postgres]}/postgres
  "${as_user[@]}" initdb -D "$POSTGRES_DATA" -U sluice --auth trust --no-sync >"$RIG/initdb.log" 2>&1
  spawn postgres "${as_user[@]}" postgres -D "$POSTGRES_DATA" -h 127.0.0.1 -p "${PORT[postgres]}" -k ''
  await postgres sql 'SELECT 1'
}

stop_postgres() {
  [[ -z ${PID[postgres]:-} ]] || stop postgres QUIT
  rm -rf "$POSTGRES_DATA"
}

sql() { psql --no-psqlrc --quiet --tuples-only --no-align --command "$1" "$RECORDS_URL"; }

redis_has_all() { [[ $(sql "SELECT imported_at > 0 AND export_from IS NULL FROM sluice_copies") == t ]]; }

# Makes the contestant postgres-payments, whose table holds answered payments with ids as scattered as real ones.
enter_durable() {
  start_postgres
  PORT['durable']=$(free_port)
  cp "$BENCHMARK/sluice.yaml" "$RIG/durable.yaml"
  SLUICE_RECORDS_URL=$RECORDS_URL start_sluice durable sluice
  entrant postgres-payments durable payments/item 64 payments
  await durable redis_has_all
  sql "INSERT INTO sluice_records
    SELECT upstream, scattered, state, phase, rank, revision, owner, stamp, first_sent, resend_until, fingerprint, call,
      facts, substring(answer for 200), due_list, due_order, expires_at, needs_lease, leased_until, 0
    FROM sluice_records, (SELECT left(md5(n::text), 24) COLLATE \"C\" FROM generate_series(1, $STORED_ROWS) n ORDER BY 1) ids(scattered)"
  sql 'VACUUM ANALYZE sluice_records'
  sql CHECKPOINT
}
