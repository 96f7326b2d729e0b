#!/usr/bin/env bash
# For scripts/bench: whether the verdicts are right.
: "${root:?}" "${build:?}"

bench_verdicts() {
    "$build/tests/bench/simulate" --wrong
    echo
    "$root/tests/bench/verdicts" --build "$build" --repeat "${ROUNDS:-3}"
}

bench_forecasts() {
    "$build/tests/bench/forecasts"
}

# A runtime whose programs cannot be built fails the run, but does not stop the others.
bench_runtimes() {
    local folder=$root/tests/workloads/runtimes out=$build/runtimes runtime chosen status=0
    read -ra chosen <<<"${RUNTIMES:-$(cd "$folder" && dirname -- */prepare | xargs)}"
    for runtime in "${chosen[@]}"; do
        [ -x "$folder/$runtime/prepare" ] || fail "$folder has no runtime named $runtime"
        printf '\n%s\n' "$runtime"
        mkdir -p "$out/$runtime"
        "$folder/$runtime/prepare" "$out/$runtime" &&
            "$root/tests/bench/verdicts" --build "$build" --repeat "${ROUNDS:-3}" --passes quiet \
                --manifest "$folder/$runtime/manifest.tsv" --programs "$out/$runtime" \
                --keep "$out/verdicts/$runtime" || status=1
    done
    return "$status"
}
