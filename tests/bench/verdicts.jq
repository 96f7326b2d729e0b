# From what `verdicts` gathers, one object for each program and thread count, to the score.

def fields: split("\n") | map(select(. != "") | split("\t"));
def median: sort | if length == 0 then null else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
def magnitude: if . < 0 then -. else . end;
def percent: if . == null then "-" else "\(. * 100 | round)%" end;
def pad($width): tostring | . + (" " * ([$width - length, 1] | max));
def among($answers): . as $given | $answers | split("|") | any(. == $given);

# "Table::add(int) [clone .cold]" and "main._omp_fn.0" count as "add" and "main".
def bare: (. // "") | sub("[(.<\\[].*"; "") | sub(".*(::| )"; "");

# A line of the manifest, with the finding of its cause against the time of its fixed variant.
def expectation($run):
  {cause: .[1], function: .[2], object: .[3]}
  | .cause as $cause
  | ([$run.fixed | fields[] | select(.[0] == $cause and .[1] == "\($run.threads)") | .[2] | tonumber]
     | median) as $fixed
  | ([$run.verdict.findings[]? | select(.cause | among($cause))][0].predicted_wall_ns) as $predicted
  | .error = (if $fixed and $predicted then $predicted / $fixed - 1 else null end);

def judge:
  . as $run
  | [.rows | fields[] | expectation($run)] as $expected
  | $expected[0] as $wanted
  | .verdict.findings[0] as $first
  | {
      name, threads, $expected, $first,
      speedup: .verdict.runs[-1].speedup,
      is_healthy: ($wanted.cause == "healthy"),
      unexplained: (.verdict | if (.lost_ns // 0) > 0
                               then (.account.unexplained // 0) / .lost_ns | magnitude else null end),
      has_object: (if $wanted.object == "-" then null
                   else $first.object // "" | contains($wanted.object) end),
      outcome: (
        if .verdict == null then "NO VERDICT"
        elif $wanted.cause == "healthy" then (if $first then "FALSE ALARM" else "right" end)
        elif $first == null then "MISSED"
        elif $first.cause | among($wanted.cause) | not then "WRONG CAUSE"
        elif $wanted.function == "-" or ($first.function | bare | among($wanted.function)) then "right"
        else "WRONG FUNCTION" end)
    };

def line: [., [19, 8, 8, 15, 12, 12, 0]] | transpose | map(.[1] as $width | .[0] | pad($width))
  | add | sub(" +$"; "");

def describe:
  [
    .name, .threads, (.speedup | if . then . * 100 | round / 100 else "-" end), .outcome,
    (if .is_healthy then "-" else .unexplained | percent end),
    (.expected | map(.error | percent) | join(" ")),
    (.first | if . then [.cause, .function, .object] | map(values) | join(", ") else "-" end)
  ] | line;

def figure($title; $value; $target; $holds):
  "\($title | pad(50))\($value | pad(18))\($target | pad(16))\(if $holds then "holds" else "MISSES" end)";

# A cause that was not found has no prediction, and counts as wholly wrong.
def prediction($title):
  [.[].expected[] | .error // 1 | magnitude] | median | values
  | figure($title; percent; "at most 20%"; . <= 0.2);

map(judge)
| map(select(.is_healthy)) as $healthy
| map(select(.is_healthy | not)) as $faulty
| (["program", "threads", "speedup", "verdict", "unexplained", "prediction", "first finding"] | line),
  (.[] | describe),
  "",
  ($faulty | select(length > 0) | (map(select(.outcome == "right")) | length) as $right
   | figure("First finding right in cause and function";
            "\($right) of \(length), \($right / length | percent)"; "at least 90%"; $right >= 0.9 * length)),
  ($healthy | select(length > 0) | (map(select(.outcome != "right")) | length) as $wrong
   | figure("Healthy runs with a finding"; "\($wrong) of \(length)"; "none"; $wrong == 0)),
  ($faulty | map(.unexplained | values) | median | values
   | figure("Median unexplained share of the lost time"; percent; "under 15%"; . < 0.15)),
  ($faulty | prediction("Median error of the prediction")),
  ($faulty | map(select(.expected | length > 1)) | prediction("  where one of two causes is fixed")),
  ($faulty | map(.has_object | values) | select(length > 0)
   | "\("First finding names the lock or variable" | pad(50))\(map(select(.)) | length) of \(length)")
