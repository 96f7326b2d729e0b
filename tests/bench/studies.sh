#!/usr/bin/env bash
# For scripts/bench: `weft scale` on timed benchmarks and servers, and as a gate.
# The studies stay in $build/studies, so that `weft compare` can judge them again.
: "${root:?}" "${build:?}" "${weft:?}"

# study NAME ARGUMENT...
study() {
    local folder=$build/studies/$1
    shift
    rm -rf "$folder"
    mkdir -p "$folder"
    "$weft" scale --json -o "$folder" "$@" >"$folder/report.json" 2>"$folder/log" ||
        fail "weft scale $* failed: $(tail -n 5 "$folder/log")"
}

# expect NAME JQ_CONDITION ARGUMENT...: $CASES may choose among the names.
expect() {
    local name=$1 condition=$2
    shift 2
    [[ " ${CASES:-$name} " == *" $name "* ]] || return 0
    study "$name" --repeat "${ROUNDS:-3}" "$@"
    jq -r --arg name "$name" "def cause: .findings[0].cause;
        def scales: .findings == [] and (.verdict | startswith(\"It scales\"));
        \"  \(\$name): \(if $condition then \"right\" else \"WRONG\" end). \(.verdict)\"" \
        "$build/studies/$name/report.json"
}

stop_servers() {
    local servers
    mapfile -t servers < <(jobs -p)
    [ ${#servers[@]} -eq 0 ] || kill -INT "${servers[@]}"
    wait
    rm -rf "$home"
}

# await COMMAND...
await() {
    local try
    for ((try = 0; try < 200; try++)); do
        "$@" 2>/dev/null && return
        sleep 0.05
    done
    fail "a server did not start: $* still fails"
}

study_sysbench() {
    local cpu=(sysbench cpu --time=1 '--threads={threads}' run)
    expect sysbench scales --threads 1,2 --throughput 'events per second: +(\S+)' -- "${cpu[@]}"
    expect sysbench-no-rate '.fixed_time and .findings == []' --threads 1,2 -- "${cpu[@]}"
}

# At scale 1, every transaction of pgbench's own script updates the same branch.
study_postgres() {
    local programs server as_owner=(setpriv --reuid=postgres --regid=postgres --clear-groups)
    local pgbench=(pgbench -n -T 1 -c '{threads}' -j '{threads}') rate='tps = ([0-9.]+)'
    local row_lock='cause == "lock-contention" and (.findings[0].object | contains("row lock"))'
    programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    export PGHOST=$home PGPORT=5432 PGUSER=postgres PGDATABASE=postgres
    chown postgres "$home"
    env -C "$home" "${as_owner[@]}" "$programs/initdb" -N -A trust -D data >/dev/null
    env -C "$home" "${as_owner[@]}" "$programs/postgres" -D data -k "$home" -c listen_addresses= \
        -c fsync=off 2>/dev/null &
    server=$!
    await pg_isready -q
    pgbench -i -q 2>/dev/null
    printf '%s\n' 'BEGIN;' 'UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1;' \
        'SELECT sum(i) FROM generate_series(1, 3000) i;' 'COMMIT;' >"$home/hot.sql"
    local under_load=(-p "$server" --throughput "$rate")
    expect postgres-hot-row "$row_lock" --threads 1,4 "${under_load[@]}" -- \
        "${pgbench[@]}" -f "$home/hot.sql"
    expect postgres-tpcb "$row_lock" --threads 1,4 "${under_load[@]}" -- "${pgbench[@]}"
    expect postgres-reads scales --threads 1,2 "${under_load[@]}" -- "${pgbench[@]}" -S
    expect postgres-rate-limit 'cause == "load-generator"' --threads 1,2 "${under_load[@]}" -- \
        "${pgbench[@]}" -S -R 2000
    expect postgres-no-pid ".verdict | contains(\"-p $server\")" --threads 1,2 \
        --throughput "$rate" -- "${pgbench[@]}" -S
}

# start_memcached THREADS: sets $server, and $address to the free port that it took.
start_memcached() {
    local file=$home/memcached/port-$1
    install -d -o nobody "$home/memcached"
    MEMCACHED_PORT_FILENAME=$file memcached -u nobody -l 127.0.0.1 -p -1 -U 0 -t "$1" &
    server=$!
    await grep -q 'TCP INET:' "$file"
    address=127.0.0.1:$(sed -n 's/^TCP INET: //p' "$file")
}

study_memcached() {
    local server address rate=(--throughput 'TPS: ([0-9]+)')
    start_memcached 2
    expect memcached scales --threads 1,2 -p "$server" "${rate[@]}" -- \
        memcaslap -s "$address" -t 1s -T '{threads}' -c '{threads}'
    expect memcached-one-sender '.verdict | contains("load generator is the limit")' \
        --threads 8,16 -p "$server" "${rate[@]}" -- memcaslap -s "$address" -t 1s -T 1 -c '{threads}'
    expect memcached-no-pid ".verdict | contains(\"-p $server\")" --threads 1,2 "${rate[@]}" -- \
        memcaslap -s "$address" -t 1s -T '{threads}' -c '{threads}'
}

# The servers' own users must be able to reach their folder, which the build folder may not allow.
bench_servers() {
    "$root/scripts/install-packages" bench-servers
    home=$(mktemp -d)
    chmod 755 "$home"
    trap stop_servers EXIT
    study_sysbench
    study_postgres
    study_memcached
}

# study_primes NAME EVENTS
study_primes() {
    study "$1" --threads 1,2 --repeat 3 -- sysbench cpu --time=0 --events="$2" '--threads={threads}' run
}

# gate_status BEFORE AFTER
gate_status() {
    "$weft" compare --max-slowdown 10 "$build/studies/$1" "$build/studies/$2" >/dev/null && echo 0 || echo $?
}

# Each study is set against the one before it. The planted regression is a fifth more events.
bench_gate() {
    local round rounds=${ROUNDS:-20} passed=0 planted=0 caught=0
    "$root/scripts/install-packages" bench-servers
    study_primes gate-0 1000
    for ((round = 1; round <= rounds; round++)); do
        study_primes "gate-$round" 1000
        passed=$((passed + ($(gate_status "gate-$((round - 1))" "gate-$round") == 0)))
        ((round % 4 == 1)) || continue
        study_primes "planted-$round" 1200
        planted=$((planted + 1))
        caught=$((caught + ($(gate_status "gate-$round" "planted-$round") == 3)))
    done
    judge "unchanged studies that pass a gate of 10%" "$passed" '>=' "$rounds"
    judge "regressions of 20% that fail it" "$caught" '>=' "$planted"
}
