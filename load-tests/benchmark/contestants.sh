# shellcheck shell=bash
# Starts what the benchmark measures. Each limiter has a Redis of its own, so that its CPU time is its own.

# By the name of a process.
declare -A PORT=() PID

# Far above what any contestant reaches: every call is counted, and none waits.
LIMIT_PER_SECOND=1000000
BENCHMARK=$PWD/load-tests/benchmark
read -ra JVM <<<"$JAVA ${JAVA_OPTS:--Xmx512m -XX:+UseSerialGC}"

start_origin() {
  ORIGIN_PORT=$(free_port) ORIGIN_TLS_PORT=$(free_port)
  BODY=$(printf '%01024d' 0)
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost \
    -addext subjectAltName=DNS:localhost,IP:127.0.0.1 -keyout "$RIG/origin.key" -out "$RIG/origin.pem" 2>"$RIG/openssl.log"
  start_nginx origin "$ORIGIN_PORT"
}

# enter PROCESS JOB: starts the process unless it runs, and makes it the contestant PROCESS-JOB.
enter() {
  if [[ -z ${PID[$1]:-} ]]; then
    PORT[$1]=$(free_port)
    case $1 in
      nginx) start_nginx nginx "${PORT[nginx]}" ;;
      nginx-lua) start_nginx_lua ;;
      spring) start_spring ;;
      *)
        cp "$BENCHMARK/sluice.yaml" "$RIG/$1.yaml"
        start_sluice "$1" "$1"
        ;;
    esac
  fi
  case $2 in
    merchants) entrant "$1-$2" "$1" "$2/item" 64 1000 ;;
    payments) entrant "$1-$2" "$1" "$2/item" 64 payments ;;
    *) entrant "$1-$2" "$1" "$2/item" ;;
  esac
}

# entrant NAME PROCESS PATH [CONNECTIONS [CALLS]]: checks its answer. wrk.lua explains CALLS.
entrant() {
  local url=http://127.0.0.1:${PORT[$2]}/$3 call=(--header 'Merchant-Id: first')
  [[ ${5:-} != payments ]] || call=(--header 'Idempotency-Key: first' --data '{}')
  await "$2" fetch "${call[@]}" "$url"
  [[ $(fetch "${call[@]}" "$url") == "$BODY" ]] || die "$1 does not pass on the origin's answer."
  aim "$1" "$url" "$2" "${4:-64}" "${5:-0}"
}

own_redis() {
  start_redis
  PID[$1-redis]=${PID[redis]} PORT[$1-redis]=$REDIS_PORT
  unset 'PID[redis]'
}

# start_nginx NAME PORT [MODULE...]: one worker, which serves by benchmark/NAME.conf.
start_nginx() {
  local module
  mkdir -p "$RIG/$1"
  {
    for module in "${@:3}"; do echo "load_module $module;"; done
    sed "/@SERVER@/{r $BENCHMARK/$1.conf"$'\n'"d}" "$BENCHMARK/common.conf"
  } | sed "s|@PORT@|$2|; s|@ORIGIN_PORT@|$ORIGIN_PORT|; s|@REDIS_PORT@|${REDIS_PORT:-}|; s|@BODY@|$BODY|;
    s|@LIMIT@|$LIMIT_PER_SECOND|; s|@ORIGIN_TLS_PORT@|$ORIGIN_TLS_PORT|; s|@RIG@|$RIG|" >"$RIG/$1/nginx.conf"
  cp "$BENCHMARK/gateway.lua" "$RIG/$1"
  spawn "$1" nginx -e stderr -p "$RIG/$1/" -c nginx.conf
  await "$1" fetch "http://127.0.0.1:$2/"
}

start_nginx_lua() {
  local modules=/usr/lib/nginx/modules
  [[ -f $modules/ngx_http_lua_module.so ]] || from_debian libnginx-mod-http-lua || die "Install nginx's Lua module."
  [[ -f /usr/share/lua/5.1/nginx/redis.lua ]] || from_debian lua-nginx-redis || die "Install lua-nginx-redis."
  own_redis nginx-lua
  start_nginx nginx-lua "${PORT[nginx-lua]}" $modules/ndk_http_module.so $modules/ngx_http_lua_module.so
}

start_spring() {
  local build=$PWD/target/spring-peer
  if [[ ! -f $build/target/spring-peer.jar || -n $(find "$BENCHMARK/spring" -newer "$build" -print -quit) ]]; then
    say "Building Spring Cloud Gateway"
    rm -rf "$build"
    cp -r "$BENCHMARK/spring" "$build"
    mvn -q -f "$build" package -Dmaven.test.skip >&2
  fi
  own_redis spring
  spawn spring env SERVER_PORT="${PORT[spring]}" REDIS_PORT="$REDIS_PORT" ORIGIN_PORT="$ORIGIN_PORT" \
    LIMIT_PER_SECOND=$LIMIT_PER_SECOND "${JVM[@]}" -jar "$build/target/spring-peer.jar"
}

# start_sluice NAME BUILD: serves $RIG/NAME.yaml.
start_sluice() {
  local command
  case $2 in
    sluice) command=("${JVM[@]}" -jar "$JAR") ;;
    baseline) command=("${JVM[@]}" -jar "$BASELINE") ;;
    native) command=("$NATIVE" -Xmx512m) ;;
  esac
  own_redis "$1"
  PORT[$1-admin]=$(free_port)
  spawn "$1" env SLUICE_CONFIG="$RIG/$1.yaml" SLUICE_PROXY_HOST=127.0.0.1 SLUICE_PROXY_PORT="${PORT[$1]}" \
    SLUICE_ADMIN_HOST=127.0.0.1 SLUICE_ADMIN_PORT="${PORT[$1-admin]}" QUARKUS_REDIS_HOSTS="$REDIS_URL" \
    ORIGIN="http://127.0.0.1:$ORIGIN_PORT" TLS_ORIGIN="https://127.0.0.1:$ORIGIN_TLS_PORT" ORIGIN_CA="$RIG/origin.pem" \
    LIMIT_PER_SECOND=$LIMIT_PER_SECOND "${command[@]}"
}

# start_idle BUILD: 300 upstreams with a limit each. Every tenth also takes keyed payments.
start_idle() {
  local n routes name=$1-idle
  {
    echo upstreams:
    for ((n = 1; n <= 300; n++)); do
      routes=
      ((n % 10)) || routes=", routes: [{match: 'POST /**', idempotency: {required: true}}]"
      echo "  idle-$n: {url: 'http://127.0.0.1:$ORIGIN_PORT', limits: [100/s]$routes}"
    done
  } >"$RIG/$name.yaml"
  PORT[$name]=$(free_port)
  start_sluice "$name" "$1"
  await "$name" fetch "http://127.0.0.1:${PORT[$name]}/idle-300/item"
}

# Adds pairs of upstreams to the running Sluice. The second of each has ten times as much of one thing.
enter_scaling() {
  local times url="url: 'http://127.0.0.1:$ORIGIN_PORT'" limit=$LIMIT_PER_SECOND/s
  for times in 1 10; do
    echo "  limit-$times: {$url, limits: [$((times * 200000))/${times}s]}"
    echo "  routes-$times: {$url, limits: [$limit], routes: [$(seq -s, -f "{match: 'GET /r%g/{id}'}" $((times * 50)))]}"
    echo "  keys-$times: {$url, limits: [$limit, {rate: 1000/s, per: 'header:Merchant-Id'}]}"
    echo "  waiting-$times: {$url, limits: [{rate: 500/100ms}], max-wait: 10s}"
    echo "  memory-$times: {$url, limits: [100000000/h]}"
  done >>"$RIG/sluice.yaml"
  for times in 1 10; do
    entrant limit-$times sluice limit-$times/item
    entrant routes-$times sluice routes-$times/r$((times * 50))/item
    entrant keys-$times sluice keys-$times/item 64 $((times * 1000))
    entrant waiting-$times sluice waiting-$times/item $((times * 64))
  done
  entrant memory-calm sluice memory-1/item 1
  entrant memory-busy sluice memory-10/item
}
