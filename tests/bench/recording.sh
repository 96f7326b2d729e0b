#!/usr/bin/env bash
# For scripts/bench: what a recording costs.
: "${scratch:?}" "${tools:?}" "${weft:?}" "${workloads:?}"

weft_record=("$weft" record --quiet -o "$scratch/recording.weft" --)
perf_sched_record=(perf sched record -o "$scratch/perf.data" --)

# Both recorders would first set an earlier file aside.
remove_recordings() {
    rm -f "$scratch/recording.weft" "$scratch/perf.data"
}

# An inner `measure` gives the command's share, which leaves the recorder's own.
sample_recorded() {
    sample weft "${weft_record[@]}" "$tools/measure" "$@"
    tail -n 1 "$scratch/output" >>"$scratch/recorded.series"
}

# The machine's speed drifts, so the two take turns to go first.
round_of_pigz() {
    local pigz=(pigz --keep --force "$scratch/numbers")
    remove_recordings
    if ((${round:?} % 2)); then
        sample_recorded "${pigz[@]}"
        sample alone "${pigz[@]}"
    else
        sample alone "${pigz[@]}"
        sample_recorded "${pigz[@]}"
    fi
}

# show_percent TITLE EXPRESSION: of the CPU times in each round, as `alone`, `both` and `recorded`.
# Gives the median of the rounds, and the quartiles.
show_percent() {
    paste -d ' ' "$scratch"/{alone,weft,recorded}.series |
        awk "{ alone = \$2; both = \$5; recorded = \$8; print 100 * ($2) }" | sort -g |
        awk -v title="$1" -v file="$scratch/percent" '{ value[NR] = $1 } END {
            median = (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2
            quarter = int((NR + 3) / 4)
            printf "  %-46s %.1f%% (middle half %.1f to %.1f)\n", title, median, value[quarter],
                   value[NR + 1 - quarter]
            print median >file
        }'
}

bench_pigz() {
    # About ten seconds of CPU time, the length of an ordinary recording.
    seq 30000000 >"$scratch/numbers"
    interleave 21 round_of_pigz
    rm "$scratch/numbers" "$scratch/numbers.gz"
    show "CPU time of pigz" alone cpu
    show "CPU time of weft record and pigz" weft cpu
    show_percent "the recorder's own, against pigz in that run" "both / recorded - 1"
    show_percent "what pigz itself takes more" "recorded / alone - 1"
    show_percent "both" "both / alone - 1"
    judge "percent more" "$(<"$scratch/percent")" '<=' 3
}

# sample_ping_pong SERIES [RECORDER...]: the time that the program measures for itself.
sample_ping_pong() {
    sample whole "${@:2}" taskset -c 0 perf bench sched pipe --loop 100000
    awk '/Total time/ { printf "%.0f\n", $3 * 1e9 }' "$scratch/output" >>"$scratch/$1.series"
}

round_of_ping_pong() {
    remove_recordings
    sample_ping_pong alone
    sample_ping_pong weft "${weft_record[@]}"
    sample_ping_pong peer "${perf_sched_record[@]}"
    "$weft" report --json "$scratch/recording.weft" | jq .trace.lost_events >>"$scratch/lost.series"
}

bench_ping_pong() {
    interleave 7 round_of_ping_pong
    show "alone" alone wall
    show "under weft record" weft wall
    show "under perf sched record" peer wall
    local alone
    alone=$(median alone wall)
    judge "time added, Weft / perf" \
        "($(median weft wall) - $alone) / ($(median peer wall) - $alone)" '<' 1
    judge "events lost" "$(paste -s -d + "$scratch/lost.series")" == 0
}

# round_of_system COMMAND...: an inner `measure` gives the command's own times.
round_of_system() {
    local series option
    sample alone "$@"
    for series in default system; do
        remove_recordings
        option=()
        [ $series = default ] || option=(--system)
        sample "whole-$series" "$weft" record --quiet "${option[@]}" -o "$scratch/recording.weft" \
            -- "$tools/measure" "$@"
        tail -n 1 "$scratch/output" >>"$scratch/$series.series"
        stat -c '0 0 %s' "$scratch/recording.weft" >>"$scratch/file-$series.series"
    done
}

# compare_system TITLE COMMAND...
compare_system() {
    local series
    interleave 7 round_of_system "${@:2}"
    show "$1, alone" alone wall
    for series in default system; do
        show "$1, $series" $series wall
        show "  CPU time with the recorder's" whole-$series cpu
        show "  the file" file-$series bytes
    done
}

bench_system() {
    seq 3000000 >"$scratch/numbers"
    compare_system pigz pigz --keep --force "$scratch/numbers"
    # Across CPUs, each round trip has two interrupts and two idle states.
    compare_system ping-pong perf bench sched pipe --loop 20000
}

round_of_convoy() {
    remove_recordings
    sample run "${weft_record[@]}" "$workloads/demo" 4
    sample run perf record --call-graph dwarf -e cpu-clock -e sched:sched_switch \
        -o "$scratch/perf.data" -- "$workloads/demo" 4
    stat -c '0 0 %s' "$scratch/recording.weft" >>"$scratch/weft.series"
    stat -c '0 0 %s' "$scratch/perf.data" >>"$scratch/peer.series"
}

bench_file_size() {
    interleave 5 round_of_convoy
    show "weft record" weft bytes
    show "perf record --call-graph dwarf" peer bytes
    judge_ratio "perf / Weft" peer weft bytes '>' 50
}

round_of_closes() {
    remove_recordings
    sample alone "$tools/closes"
    sample_recorded "$tools/closes"
}

bench_closes() {
    interleave 9 round_of_closes
    show "300,000 opens and closes, alone" alone cpu
    show_percent "what the loop takes more" "recorded / alone - 1"
    show_percent "the recorder's own, against the loop" "both / recorded - 1"
}

round_of_big_machine() {
    "$tools/big_machine" "$scratch/recording.weft" 128 5000 >>"$scratch/parts.series"
}

# part COLUMN: the median of one of the figures that big_machine prints.
part() {
    cut -d ' ' -f "$1" "$scratch/parts.series" | sed 's/$/ 0 0/' >"$scratch/part.series"
    median part wall
}

bench_128_cpus() {
    interleave 5 round_of_big_machine
    printf '  %-46s %s us a second\n' "unwinding, for each CPU" "$(part 1)" \
        "draining and compressing, for each CPU" "$(part 2)" \
        "of that, on the recording thread alone" "$(part 3)"
    judge "percent of each CPU" "($(part 1) + $(part 2)) / 1e4" '<=' 3
    judge "percent of the recording thread, for 128" "$(part 3) * 128 / 1e4" '<=' 50
    judge "samples lost" "$(cut -d ' ' -f 4 "$scratch/parts.series" | paste -s -d +)" == 0
}

round_of_start() {
    remove_recordings
    sample weft "${weft_record[@]}" true
    sample peer "${perf_sched_record[@]}" true
}

bench_start() {
    interleave 9 round_of_start
    show "weft record -- true" weft wall
    show "perf sched record -- true" peer wall
    judge_ratio "perf / Weft" peer weft wall '>=' 1
}
