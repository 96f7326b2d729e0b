#!/usr/bin/env bash
# For scripts/bench: taking samples, and printing their medians and ratios.
# A series is a file in $scratch with a line for each run: wall time, CPU time, bytes.
: "${scratch:?}" "${tools:?}"

declare -A column_of=([wall]=1 [cpu]=2 [bytes]=3)

fail() {
    echo "bench: $*" >&2
    exit 1
}

# sample SERIES COMMAND...: the command's output is left in $scratch/output.
sample() {
    local series=$1
    shift
    "$tools/measure" "$@" >>"$scratch/$series.series" 2>"$scratch/output" </dev/null ||
        fail "$* failed: $(tail -n 5 "$scratch/output")"
}

# interleave ROUNDS FUNCTION [ARGUMENT...]: the function takes one sample of each series.
interleave() {
    local round
    rm -f "$scratch"/*.series
    for ((round = 0; round < ${ROUNDS:-$1}; round++)); do
        "${@:2}"
    done
}

# statistics SERIES COLUMN: prints the median, the least and the most.
statistics() {
    cut -d ' ' -f "${column_of[$2]}" "$scratch/$1.series" | sort -n | awk '
        { value[NR] = $1 }
        END { printf "%.0f %.0f %.0f\n", (value[int((NR + 1) / 2)] + value[int(NR / 2) + 1]) / 2,
                     value[1], value[NR] }'
}

# median SERIES COLUMN
median() {
    statistics "$1" "$2" | cut -d ' ' -f 1
}

# show TITLE SERIES COLUMN
show() {
    statistics "$2" "$3" | awk -v title="$1" -v column="$3" '{
        unit = column == "bytes" ? "MB" : "ms"
        format = $1 < 1e7 ? "%.2f" : "%.0f"
        printf "  %-46s " format " %s (" format " to " format ")\n", title, $1 / 1e6, unit,
               $2 / 1e6, $3 / 1e6
    }'
}

# judge TITLE EXPRESSION COMPARISON TARGET
judge() {
    awk -v title="$1" "BEGIN {
        value = $2
        printf \"  %-46s %.3g, target $3 $4: %s\n\", title, value,
               (value $3 $4 ? \"holds\" : \"MISSES\")
    }"
}

# judge_ratio TITLE SERIES OTHER_SERIES COLUMN COMPARISON TARGET
judge_ratio() {
    judge "$1" "$(median "$2" "$4") / $(median "$3" "$4")" "$5" "$6"
}
