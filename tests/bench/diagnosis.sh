#!/usr/bin/env bash
# For scripts/bench: whether the verdicts are right.
: "${root:?}" "${build:?}"

bench_verdicts() {
    "$root/tests/bench/verdicts" --build "$build" --repeat "${ROUNDS:-3}"
}
