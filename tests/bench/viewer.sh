#!/usr/bin/env bash
# For scripts/bench: how fast the viewer draws, and how soon its panels follow a selection.
: "${build:?}" "${scratch:?}" "${inputs:?}" "${tools:?}"

# time_viewer TRACE FIGURE=SERIES...
time_viewer() {
    local pair
    "$build/tests/gui/frame-time" "$1" >"$scratch/times.json"
    for pair in "${@:2}"; do
        jq ".${pair%=*}_ns" "$scratch/times.json" >>"$scratch/${pair#*=}.series"
    done
}

round_of_viewer() {
    time_viewer "$scratch/dense.dat" frame=dense replay=dense_replay
    time_viewer "$scratch/waits.weft" frame=locks
    time_viewer "$inputs/v6.dat" frame=frame replay=replay panel=panel stall=stall
}

# judge_frame WHAT SERIES
judge_frame() {
    show "$1" "$2" wall
    judge "ms a frame" "$(median "$2" wall) / 1e6" '<' 8
}

bench_viewer() {
    ninja -C "$build" --quiet tests/gui/frame-time
    real_trace v6.dat
    # The worst cases: no lane of a thread, or of a lock, has a quiet pixel.
    "$tools/generate_trace" "$scratch/dense.dat" 5500000 40 2
    "$tools/generate_recording" "$scratch/waits.weft" waits 500000
    interleave 3 round_of_viewer
    judge_frame "a frame of $(jq .lanes "$scratch/times.json") lanes, at the slowest zoom" frame
    judge_frame "the same with a replay under it" replay
    judge_frame "a frame of 40 threads that never rest" dense
    judge_frame "the same with a replay under it" dense_replay
    judge_frame "a frame of 3 locks with 500,000 waits" locks
    show "the slowest panel after a selection" panel wall
    judge "ms for a panel" "$(median panel wall) / 1e6" '<=' 100
    show "the longest that input waits meanwhile" stall wall
}
