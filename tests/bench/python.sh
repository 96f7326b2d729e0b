#!/usr/bin/env bash
# For scripts/bench: Python's profiles beside py-spy's, and what they cost.
: "${root:?}" "${build:?}" "${scratch:?}" "${weft:?}"

python=${WEFT_PYTHON:-/usr/bin/python3}

# Each works on the standard library's own source, with that library.
declare -A python_jobs=(
    [tokenize]='list(tokenize.generate_tokens(io.StringIO(text).readline))'
    [difflib]='list(difflib.ndiff(lines[:300], [line.title() for line in lines[:300]]))'
    [unparse]='ast.unparse(tree)'
    [deepcopy]='copy.deepcopy(tree)'
)

# python_script JOB CONDITION: repeats the job while the condition holds.
python_script() {
    cat <<PYTHON
import argparse, ast, copy, difflib, inspect, io, time, tokenize
text = inspect.getsource(argparse)
lines, tree, count, end = text.splitlines(), ast.parse(text), 0, time.monotonic() + 20
while $2:
    ${python_jobs[$1]}
    count += 1
PYTHON
}

# Both watch the same run. py-spy stops the program for each sample, and at a higher rate it falls
# behind, which skews its profile.
compare_with_py_spy() {
    local kind points unknown name
    python_script "$1" "time.monotonic() < end" >"$scratch/job.py"
    rm -f "$scratch/py-spy.folded" "$scratch/python.weft"
    # py-spy often reports an error after writing its profile, because its child has gone.
    "$weft" record --quiet -o "$scratch/python.weft" -- "$2" record --rate 100 --function \
        --format raw -o "$scratch/py-spy.folded" -- "$python" "$scratch/job.py" \
        &>"$scratch/output" || [ -s "$scratch/py-spy.folded" ] || fail "$(tail -n 5 "$scratch/output")"
    "$weft" export --thread 'python*' -o "$scratch/weft.folded" "$scratch/python.weft"
    for kind in "own time" "with callees"; do
        read -r points unknown name
        judge "$1, $kind: $name ($unknown% unknown)" "$points" '<=' 3
    done < <(python3 "$root/tests/bench/compare_profiles.py" "$scratch"/{weft,py-spy}.folded)
}

round_of_python() {
    remove_recordings
    if ((${round:?} % 2)); then sample_recorded "$python" "$scratch/job.py"; fi
    sample alone "$python" "$scratch/job.py"
    if ((round % 2 == 0)); then sample_recorded "$python" "$scratch/job.py"; fi
}

bench_py_spy() {
    local job py_spy=${PY_SPY:-$build/py-spy/bin/py-spy}
    [ -x "$py_spy" ] || micromamba create --quiet --yes --prefix "$build/py-spy" -c conda-forge py-spy ||
        fail "py-spy comes from conda-forge. Install micromamba, or set PY_SPY."
    for job in tokenize difflib unparse deepcopy; do
        compare_with_py_spy "$job" "$py_spy"
    done
}

bench_python() {
    python_script unparse "count < 60" >"$scratch/job.py"
    interleave 15 round_of_python
    show "alone" alone wall
    show "under weft record" recorded wall
    show_percent "the recorder's own CPU time, against Python's" "both / recorded - 1"
    show_percent "what Python itself takes more" "recorded / alone - 1"
    judge "percent more" "$(<"$scratch/percent")" '<' 5
}
