# Bash completion for weft. Commands, options and formats are read from --help, and what an option
# takes from the name of its value there.
# shellcheck shell=bash

# _weft_offer WORDS
_weft_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$1" -- "$cur")
}

# _weft_section HELP HEADING: the indented lines under a heading.
_weft_section() {
    sed -n "/^$2:/,/^\$/ s/^  \([^ ]\)/\1/p" <<<"$1"
}

# _weft_options HELP: a line for each option, such as "-o --output FILE".
_weft_options() {
    _weft_section "$1" '.*Options' | sed 's/  .*//; s/, / /; s/=/ /'
}

# _weft_value_name OPTIONS OPTION: prints FILE for -o or --output, and nothing for a flag.
_weft_value_name() {
    awk -v option="$2" '($1 == option || $2 == option) && $NF !~ /^-/ { print $NF }' <<<"$1"
}

# _weft_value HELP VALUE_NAME
_weft_value() {
    case $2 in
    FILE | OUT | PATH) _filedir ;;
    DIR) _filedir -d ;;
    PID,...) _weft_offer "$(cd /proc && echo [0-9]*)" ;;
    COMMAND) _weft_offer "$(compgen -c -- "$cur")" ;;
    KIND) _weft_offer 'cpu waiting wall' ;;
    FORMAT) _weft_offer "$(_weft_section "$1" Formats | cut -d ' ' -f 1)" ;;
    VIEW) _weft_offer "$(_weft_section "$1" Formats | sed -n 's/,//g; s/.*views: //p')" ;;
    esac
}

# _weft_arguments HELP FIRST: completes among the words from that index on.
_weft_arguments() {
    local help=$1 options value_name='' index
    options=$(_weft_options "$help")
    if [[ $(_weft_section "$help" Usage) == *'-- COMMAND'* ]]; then
        for ((index = $2; index < COMP_CWORD; index++)); do
            if [[ ${COMP_WORDS[index]} == -- ]]; then
                _command_offset $((index + 1))
                return
            fi
        done
    fi
    [[ $prev != -* ]] || value_name=$(_weft_value_name "$options" "$prev")
    if [[ $value_name ]]; then
        _weft_value "$help" "$value_name"
    elif [[ $cur == -* ]]; then
        _weft_offer "$(grep -o -- '--[a-z-]*' <<<"$options")"
    elif [[ $(_weft_section "$help" Usage) == *'-- COMMAND'* ]]; then
        _weft_offer --
    elif [[ $(_weft_section "$help" Usage) =~ FILE|BASE ]]; then
        _filedir
    fi
}

_weft() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split commands
    _init_completion -s || return
    local program=${words[0]/#\~\//$HOME/}
    commands=$(_weft_section "$("$program" --help 2>/dev/null)" Commands | cut -d ' ' -f 1)
    if ((cword == 1)) && [[ $cur == -* ]]; then
        _weft_offer '--help --version'
    elif ((cword == 1)) || [[ $cword == 2 && $prev == help ]]; then
        _weft_offer "$commands"
    elif grep -qxF -- "${words[1]}" <<<"$commands"; then
        _weft_arguments "$("$program" "${words[1]}" --help 2>/dev/null)" 2
    fi
}

complete -F _weft weft
