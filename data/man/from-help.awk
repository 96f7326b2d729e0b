# Turns --help into a manual page.
# usage: awk -v page=NAME -v version=V -v date=D -f from-help.awk WEFT_HELP PAGE_HELP ENDING
# `weft --help` gives each page its one-line summary, and ENDING is roff that is copied as it is.

function escape(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/…/, "...", text)
    gsub(/'/, "\\(aq", text)
    while (sub(/`/, "\\fB", text)) sub(/`/, "\\fR", text)
    return text ~ /^\./ ? "\\&" text : text
}

function end_example() {
    if (is_in_example) print ".EE"
    is_in_example = 0
}

function start_section(name) {
    end_example()
    if (name != section) print ".SH " name
    section = name
}

# A line of two columns, such as an option and its meaning.
function put_row(line,    term, value) {
    term = line
    sub(/  .*/, "", term)
    line = substr(line, length(term) + 1)
    sub(/^ +/, "", line)
    if (match(term, /=/)) {
        value = "=\\fI" escape(substr(term, RSTART + 1)) "\\fR"
        term = substr(term, 1, RSTART - 1)
    }
    print ".TP\n\\fB" escape(term) "\\fR" value
    if (line != "") print escape(line)
}

function put_synopsis(line) {
    sub(/OPTION\?/, "OPTION...", line) # GLib's ellipsis, in an ASCII locale
    match(line, /^[a-z][a-z -]*[a-z]/)
    if (synopsis_count++) print ".br"
    print "\\fB" substr(line, 1, RLENGTH) "\\fR" escape(substr(line, RLENGTH + 1))
}

FNR == 1 { file++ }

file == 1 && "weft-" $1 == page && summary == "" {
    summary = $0
    sub(/^ +[a-z-]+ +/, "", summary)
}
file == 1 { next }

file == 2 && FNR == 1 {
    if (page == "weft") summary = "show where the time of a program's threads went"
    printf ".TH %s 1 %s \"Weft %s\" \"Weft Manual\"\n", toupper(page), date, version
    print ".nh\n.ad l\n.SH NAME\n" escape(page) " \\- " escape(summary)
}

file == 3 {
    end_example()
    print
    next
}

/^$/ {
    is_after_gap = 1
    next
}

/^Usage:/ {
    start_section("SYNOPSIS")
    if (sub(/^Usage: +/, "")) put_synopsis($0)
    next
}

/^[A-Z][A-Za-z ]*:$/ {
    start_section(/Options:/ ? "OPTIONS" : toupper(substr($0, 1, length($0) - 1)))
    next
}

/^ / {
    is_row = /^  [^ ]/
    sub(section == "EXAMPLES" ? "^  " : "^ +", "")
    if (section == "SYNOPSIS") {
        put_synopsis($0)
    } else if (section == "EXAMPLES") {
        if (!is_in_example) print ".EX"
        is_in_example = 1
        print escape($0)
    } else if (is_row) {
        put_row($0)
    } else {
        print escape($0)
    }
    next
}

{
    end_example()
    if (section == "SYNOPSIS") start_section("DESCRIPTION")
    else if (is_after_gap) print ".PP"
    is_after_gap = 0
    print escape($0)
}
