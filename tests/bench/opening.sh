#!/usr/bin/env bash
# For scripts/bench: how fast Weft opens a trace.
: "${root:?}" "${scratch:?}" "${tools:?}" "${weft:?}" "${inputs:?}"

# real_trace FILE: makes the file if need be, and reads it into the page cache.
real_trace() {
    if [ ! -f "$inputs/$1" ]; then
        echo "  Recording the trace into $inputs, once."
        "$root/tests/bench/make-trace" "$inputs" 2>"$scratch/output" ||
            fail "cannot record the trace: $(tail -n 5 "$scratch/output")"
    fi
    cat "$inputs/$1" >/dev/null
}

round_of_dat() {
    sample weft "$weft" report "$1"
    sample peer "$tools/kshark_load" "$1"
}

# against_kshark FILE COLUMN TARGET
against_kshark() {
    [ -x "$tools/kshark_load" ] ||
        fail "install libkshark-dev and libjson-c-dev, then configure the build anew"
    real_trace "$1"
    interleave 5 round_of_dat "$inputs/$1"
    show "weft report" weft "$2"
    show "libkshark, $(tail -n 1 "$scratch/output") events" peer "$2"
    judge_ratio "libkshark / Weft" peer weft "$2" '>=' "$3"
}

bench_v6() {
    against_kshark v6.dat wall 8
}

bench_v7() {
    against_kshark v7.dat wall 16
}

bench_memory() {
    against_kshark v6.dat bytes 5
    against_kshark v7.dat bytes 5
}

round_of_text() {
    sample weft "$weft" report "$inputs/trace.txt"
    sample peer grep -c sched_switch "$inputs/trace.txt"
}

bench_text() {
    real_trace trace.txt
    interleave 5 round_of_text
    show "weft report" weft wall
    show "grep -c sched_switch" peer wall
    judge_ratio "Weft / grep" weft peer wall '<=' 5
}

round_of_perfetto() {
    sample weft "$weft" report "$scratch/events.pftrace"
    sample peer "$weft" report "$inputs/v6.dat"
}

bench_perfetto() {
    real_trace v6.dat
    local form
    for form in compact plain deflated; do
        "$tools/make_pftrace" "$inputs/v6.dat" "$scratch/events.pftrace" "$form"
        interleave 5 round_of_perfetto
        show "$form Perfetto trace" weft wall
        show "trace.dat" peer wall
        judge_ratio "Perfetto / trace.dat" weft peer wall '<=' 2
    done
}

round_of_perf_data() {
    sample weft "$weft" report "$scratch/perf.data"
    sample peer perf sched timehist -s -i "$scratch/perf.data"
}

bench_perf_data() {
    sample input perf sched record -o "$scratch/perf.data" -- \
        taskset -c 0 perf bench sched pipe --loop 200000
    interleave 5 round_of_perf_data
    show "weft report" weft wall
    show "perf sched timehist -s" peer wall
    judge_ratio "perf / Weft" peer weft wall '>' 1
}

# round_of_queries SQL...: query N is the series queryN.
round_of_queries() {
    "$tools/query_time" "$inputs/v6.dat" "$@" |
        awk -v scratch="$scratch" '{ print >>(scratch "/query" NR ".series") }'
}

# The thread and the second are the busiest, so no other choice takes longer.
bench_query() {
    real_trace v6.dat
    local tid second spans
    IFS=, read -r tid second spans < <("$weft" query --csv "$inputs/v6.dat" \
        'SELECT tid, start_ns / 1000000000, count(*) FROM spans GROUP BY 1, 2 ORDER BY 3 DESC' \
        2>/dev/null | sed -n 2p)
    local range="BETWEEN ${second}e9 AND $((second + 1))e9"
    local totals='SELECT state, sum(duration_ns) FROM spans'
    local titles=("time in each state" "ten longest waits, with wakers" "every span as CSV"
        "raw events, counted by name" "time in each state, scanning every row")
    interleave 5 round_of_queries \
        "$totals WHERE tid = $tid AND start_ns $range GROUP BY 1" \
        "SELECT start_ns, duration_ns, waker FROM spans WHERE tid = $tid AND start_ns $range
         AND state = 'blocked' ORDER BY 2 DESC LIMIT 10" \
        "SELECT start_ns, duration_ns, state FROM spans WHERE tid = $tid AND start_ns $range" \
        "SELECT name, count(*) FROM events WHERE tid = $tid AND time_ns $range GROUP BY 1" \
        "$totals WHERE +tid = $tid AND +start_ns $range GROUP BY 1"
    echo "  The busiest thread has $spans spans in its busiest second."
    local i
    for i in "${!titles[@]}"; do
        show "${titles[i]}" "query$((i + 1))" wall
    done
    judge "ms for the time in each state" "$(median query1 wall) / 1e6" '<' 50
    judge "ms for the ten longest waits" "$(median query2 wall) / 1e6" '<' 50
}

round_of_growth() {
    sample small "$weft" report "$@" "$scratch/small"
    sample large "$weft" report "$@" "$scratch/large"
}

# judge_growth SMALL_TITLE LARGE_TITLE [OPTION...]: of the report on $scratch/small and large.
judge_growth() {
    sync "$scratch/small" "$scratch/large"
    interleave 3 round_of_growth "${@:3}"
    local column
    for column in wall bytes; do
        show "$1" small "$column"
        show "$2" large "$column"
        judge_ratio "growth" large small "$column" '<=' 11
    done
}

# growth "EVENTS THREADS CPUS" "EVENTS THREADS CPUS" [OPTION...]: the second has ten times the events.
growth() {
    local -a small large
    read -ra small <<<"$1"
    read -ra large <<<"$2"
    "$tools/generate_trace" "$scratch/small" "${small[@]}"
    "$tools/generate_trace" "$scratch/large" "${large[@]}"
    judge_growth "${small[0]} events, ${small[1]} threads, ${small[2]} CPUs" \
        "${large[0]} events, ${large[1]} threads, ${large[2]} CPUs" "${@:3}"
    rm "$scratch/small" "$scratch/large"
}

# growth_of KIND COUNT
growth_of() {
    "$tools/generate_recording" "$scratch/small" "$1" "$2"
    "$tools/generate_recording" "$scratch/large" "$1" "$(($2 * 10))"
    judge_growth "$2 $1" "$(($2 * 10)) $1"
    judge_growth "$2 $1, as JSON" "$(($2 * 10)) $1, as JSON" --json
}

bench_locks() {
    growth_of locks 10000
}

bench_stacks() {
    growth_of stacks 50000
}

bench_zones() {
    growth_of zones 50000
}

bench_json() {
    growth "100000 20000 4" "1000000 200000 4" --json
}

bench_events() {
    growth "5000000 40 4" "50000000 40 4"
    judge "GB for 50 M events" "$(median large bytes) / 1e9" '<' 3
}

bench_threads() {
    growth "500000 1000 4" "5000000 10000 4"
}

bench_cpus() {
    growth "500000 104 26" "5000000 1024 256"
}
