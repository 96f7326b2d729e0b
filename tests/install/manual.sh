# The manual pages and the completion, against --help. Sourced by `run`.

list_commands() {
    weft --help | sed -n '/^Commands:/,/^$/ s/^  \([a-z-]*\) .*/\1/p'
}

list_runnable_commands() {
    if $has_viewer; then list_commands; else list_commands | grep -vx view; fi
}

words() {
    grep -oE '[-A-Za-z0-9]+' | sort -u
}

check_manual_pages() {
    local pages=$share/man/man1 name text
    mandoc -T lint -W warning "$pages"/*
    for name in '' $(list_runnable_commands); do
        text=$(mandoc -T ascii -O width=999 "$pages/weft${name:+-$name}.1" | sed 's/.\x08//g')
        [[ $text == *SYNOPSIS*DESCRIPTION*OPTIONS*EXAMPLES* ]]
        # No word of the help is missing, but for its headings.
        same '' "$(weft ${name:+"$name"} --help | sed '/^[A-Z][A-Za-z ]*:$/d; s/^Usage://' | words |
            comm -23 - <(words <<<"$text"))"
    done
    for name in $(list_commands); do
        grep -qF "weft\\-${name//-/\\-} (1)" "$pages/weft.1"
    done
}

# offered WORD...: what Tab offers for the last word, in the folder of samples.
offered() {
    cd "$share/weft/traces" && bash -c '
        source "$1" && source "$2" || exit
        COMP_WORDS=("${@:3}")
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        COMP_LINE=${COMP_WORDS[*]}
        COMP_LINE=${COMP_LINE// = /=}
        COMP_POINT=${#COMP_LINE}
        _weft weft 2>/dev/null
        printf "%s\n" "${COMPREPLY[@]}"
    ' bash /usr/share/bash-completion/bash_completion "$share/bash-completion/completions/weft" \
        weft "$@" | sort -u
}

check_completed_options() {
    same "$(list_commands | sort)" "$(offered '')"
    same $'record\nreport' "$(offered re)"
    local name
    for name in $(list_runnable_commands); do
        same "$(weft "$name" --help | grep -oP '^  (-\w, )?\K--[a-z-]+' | sort)" \
            "$(offered "$name" --)"
    done
}

check_completed_values() {
    same imbalance.weft "$(offered report imb)"
    same imbalance.weft "$(offered compare pipeline.weft imb)"
    same imbalance.weft "$(offered record -o imb)"
    same $'demo\nsource' "$(offered scale --output '')"
    same '' "$(offered report --from '')"
    same $'perfetto\npftrace\npprof' "$(offered export --format p)"
    same perfetto "$(offered export --format = pe)"
    same flame "$(offered export --view fl)"
    grep -qx $$ <<<"$(offered record -p $$)"
    grep -qx mktemp <<<"$(offered record -a -- mktem)"
    local kind
    for kind in $(offered report --profile ''); do
        weft report --profile "$kind" --flat traces/imbalance.weft
    done
    [ -n "$kind" ]
}
