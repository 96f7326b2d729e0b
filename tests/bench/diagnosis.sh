#!/usr/bin/env bash
# For scripts/bench: whether the verdicts are right.
: "${root:?}" "${build:?}"

bench_verdicts() {
    "$build/tests/bench/simulate" --wrong
    echo
    "$root/tests/bench/verdicts" --build "$build" --repeat "${ROUNDS:-3}"
}
