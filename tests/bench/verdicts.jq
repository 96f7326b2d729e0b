# From what `verdicts` gathers, one object for each study and thread count, to the score.

def fields: split("\n") | map(select(. != "") | split("\t"));
def median: sort | if length == 0 then null else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
def ninth_decile: sort | .[(length * 9 / 10 | ceil) - 1];
def magnitude: if . < 0 then -. else . end;
def percent: if . == null then "-" else "\(. * 100 | round)%" end;
def pad($width): tostring | . + (" " * ([$width - length, 1] | max));
def among($answers): . as $given | $answers | split("|") | any(. == $given);
def count(condition): map(select(condition)) | length;

# "Table::add(int) [clone .cold]" and "main._omp_fn.0" count as "add" and "main".
def bare: (. // "") | gsub("\\(anonymous namespace\\)::"; "") | sub("[(.<\\[].*"; "") | sub(".*(::| )"; "");

# A line of the manifest, with the finding of its cause against the times of its fixed variant. A
# cause that had to be found and has no prediction counts as wholly wrong.
def expectation($run):
  {cause: .[1], function: .[2], object: .[3], also: (.[8] // "-"), words: (.[9] // "-")}
  | .cause as $cause
  | [$run.fixed | fields[] | select(.[0] == $cause and .[1] == "\($run.threads)")] as $times
  | [$run.verdict.findings[]? | select(.cause | among($cause))][0].predicted_wall_ns as $predicted
  | def error_against($column):
      ($times | map(.[$column] | tonumber) | median) as $fixed
      | if $fixed and $predicted then $predicted / $fixed - 1 else null end;
    .error = error_against(2)
  | .plain_error = error_against(3)
  | .is_predicted = (.error != null or ("none" | among($cause) | not));

# The manifest's words that a finding gets wrong.
def broken_words($words):
  ([.summary, .advice, .function, .object] | map(values) | join("\n")) as $text
  | $words | split(";")
  | map(select(. != "-") | . as $word
        | select(($text | test($word | ltrimstr("!"); "i")) == startswith("!")));

def outcome($wanted; $own):
  .verdict.findings[0] as $first
  | if .verdict == null then "NO VERDICT"
    elif $wanted.cause == "healthy" then (if $own == [] then "right" else "FALSE ALARM" end)
    elif $own == [] and ("none" | among($wanted.cause)) then "right"
    elif $first == null then "MISSED"
    elif $first.cause | among($wanted.cause) | not then "WRONG CAUSE"
    elif $wanted.function != "-" and ($first.function | [., bare] | any(among($wanted.function)) | not)
      then "WRONG FUNCTION"
    elif $first | broken_words($wanted.words) != [] then "WRONG WORDS"
    else "right" end;

def judge:
  . as $run
  | [.rows | fields[] | expectation($run)] as $expected
  | $expected[0] as $wanted
  | (if .pass == "busy" then "oversubscription" else "-" end) as $interference
  | ([($expected[] | .cause, .also), $interference] | join("|")) as $true_causes
  | [.verdict.findings[]? | .is_true = (.cause | among($true_causes))] as $findings
  | {
      pass, name, threads, $expected, $findings,
      has_verdict: (.verdict != null),
      speedup: ([.verdict.runs[]? | select(.threads == $run.threads)][0].speedup),
      is_healthy: ($wanted.cause == "healthy"),
      unexplained: (.verdict | if (.lost_ns // 0) > 0
                               then (.account.unexplained // 0) / .lost_ns | magnitude else null end),
      has_object: (if $wanted.object == "-" then null
                   else $findings[0].object // "" | contains($wanted.object) end),
      outcome: outcome($wanted; $findings | map(select(.cause != $interference)))
    };

def line: [., [19, 8, 8, 15, 12, 12, 0]] | transpose | map(.[1] as $width | .[0] | pad($width))
  | add | sub(" +$"; "");

def describe_finding:
  (if .is_true then "" else "FALSE " end) + .cause
  + ([.function, .object] | map(values) | if . == [] then "" else " (\(join(", ")))" end);

def describe:
  [
    .name, .threads, (.speedup | if . then . * 100 | round / 100 else "-" end), .outcome,
    (if .is_healthy then "-" else .unexplained | percent end),
    (.expected | map(.error | percent) | join(" ")),
    (.findings | if . == [] then "-" else map(describe_finding) | join("; ") end)
    + (.expected[0].words as $words
       | if .outcome == "WRONG WORDS"
         then "; fails on \(.findings[0] | broken_words($words) | join(" and "))" else "" end)
  ] | line;

def table($title):
  select(length > 0)
  | $title,
    (["program", "threads", "speedup", "verdict", "unexplained", "prediction", "findings"] | line),
    (.[] | describe),
    "";

# The studies of one program at one thread count. A study without a verdict agrees with no other.
def agreement:
  (map(select(.has_verdict) | .findings[0].cause // "none") | group_by(.) | sort_by(-length)) as $groups
  | {name: .[0].name, threads: .[0].threads, studies: length, same: ($groups[0] | length),
     causes: ($groups | map("\(.[0]) \(length)") | join(", "))};

def stability_table:
  select(length > 0)
  | "First causes in repeated studies",
    (.[] | "\(.name | pad(19))\(.threads | pad(8))\("\(.same) of \(.studies)" | pad(12))\(.causes)"),
    "";

def note($title; $value): "\($title | pad(50))\($value)";

def figure($title; $value; $target; $holds):
  note($title; "\($value | pad(18))\($target | pad(16))\(if $holds then "holds" else "MISSES" end)");

def share($part): "\($part) of \(length), \($part / length | percent)";

def first_findings($title; $least_percent):
  map(select(.is_healthy | not)) | select(length > 0) | count(.outcome == "right") as $right
  | figure($title; share($right); "at least \($least_percent)%"; $right * 100 >= $least_percent * length);

def predictions:
  def sizes(error): map(error // 1 | magnitude);
  [.[] | select(.is_healthy | not) | .expected[] | select(.is_predicted)] | select(length > 0)
  | (sizes(.error) | median | figure("Median error of the prediction"; percent; "at most 10%"; . <= 0.1)),
    (sizes(.error) | ninth_decile | figure("  at the ninth decile"; percent; "at most 25%"; . <= 0.25)),
    (sizes(.plain_error)
     | note("  both against fixed runs without the recorder"; "\(median | percent), \(ninth_decile | percent)"));

map(judge)
| map(select(.pass == "quiet")) as $quiet
| map(select(.pass == "busy")) as $busy
| (map(select(.pass == "stable")) | group_by([.name, .threads]) | map(agreement)) as $stable
| ($quiet | table("On a quiet machine")),
  ($busy | table("Beside a CPU hog")),
  ($stable | stability_table),
  ($quiet | first_findings("First finding right in cause and function"; 95)),
  ($busy | first_findings("  beside a CPU hog"; 90)),
  ($stable | select(length > 0) | min_by(.same / .studies)
   | figure("Studies with the same first cause, at worst"; "\(.same) of \(.studies)"; "19 of 20";
            .same * 20 >= .studies * 19)),
  ($quiet + $busy | map(select(.is_healthy)) | select(length > 0) | count(.outcome != "right") as $wrong
   | figure("Healthy runs with a finding"; "\($wrong) of \(length)"; "none"; $wrong == 0)),
  ([$quiet + $busy | .[].findings[]] | select(length > 0) | count(.is_true | not) as $wrong
   | figure("False findings, second ones included"; share($wrong); "at most 2%"; $wrong * 50 <= length)),
  ($quiet | predictions),
  ($quiet[] | select(.name == "demo")
   | figure("Unexplained in the demo at \(.threads) threads"; .unexplained | percent; "under 15%";
            (.unexplained // 1) < 0.15)),
  ($quiet | map(select(.is_healthy | not) | .unexplained | values) | median | values
   | note("Median unexplained share of the lost time"; percent)),
  ($quiet | map(.has_object | values) | select(length > 0)
   | note("First finding names the lock or variable"; "\(count(.)) of \(length)"))
