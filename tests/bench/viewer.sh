#!/usr/bin/env bash
# For scripts/bench: how fast the viewer draws, and how soon its panels follow a selection.
: "${build:?}" "${scratch:?}" "${inputs:?}"

round_of_viewer() {
    "$build/tests/gui/frame-time" "$inputs/v6.dat" >"$scratch/times.json"
    jq .frame_ns "$scratch/times.json" >>"$scratch/frame.series"
    jq .panel_ns "$scratch/times.json" >>"$scratch/panel.series"
}

bench_viewer() {
    ninja -C "$build" --quiet tests/gui/frame-time
    real_trace v6.dat
    interleave 3 round_of_viewer
    show "a frame of $(jq .lanes "$scratch/times.json") lanes, at the slowest zoom" frame wall
    judge "ms a frame" "$(median frame wall) / 1e6" '<' 8
    show "the slowest panel after a selection" panel wall
    judge "ms for a panel" "$(median panel wall) / 1e6" '<=' 100
}
