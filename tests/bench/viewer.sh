#!/usr/bin/env bash
# For scripts/bench: how fast the viewer draws, and how soon its panels follow a selection.
: "${build:?}" "${scratch:?}" "${inputs:?}" "${tools:?}"

round_of_viewer() {
    local figure
    "$build/tests/gui/frame-time" "$scratch/dense.dat" | jq .frame_ns >>"$scratch/dense.series"
    "$build/tests/gui/frame-time" "$inputs/v6.dat" >"$scratch/times.json"
    for figure in frame panel stall; do
        jq ".${figure}_ns" "$scratch/times.json" >>"$scratch/$figure.series"
    done
}

bench_viewer() {
    ninja -C "$build" --quiet tests/gui/frame-time
    real_trace v6.dat
    # The worst case: no lane has a quiet pixel.
    "$tools/generate_trace" "$scratch/dense.dat" 5500000 40 2
    interleave 3 round_of_viewer
    show "a frame of $(jq .lanes "$scratch/times.json") lanes, at the slowest zoom" frame wall
    judge "ms a frame" "$(median frame wall) / 1e6" '<' 8
    show "the same with 40 threads that never rest" dense wall
    show "the slowest panel after a selection" panel wall
    judge "ms for a panel" "$(median panel wall) / 1e6" '<=' 100
    show "the longest that input waits meanwhile" stall wall
}
