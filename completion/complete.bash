# Bash completion for profpipe. It can be sourced alone, without the bash-completion package.
# shellcheck shell=bash disable=SC2154 # the build appends _profpipe_options

# _profpipe_offer WORD CANDIDATE...
_profpipe_offer() {
    local candidate
    for candidate in "${@:2}"; do
        [[ $candidate != "$1"* ]] || COMPREPLY+=("$candidate")
    done
}

# Readline's own completion knows how to quote names, and to expand ~ and variables.
_profpipe_offer_files() {
    compopt -o bashdefault -o default
}

# _profpipe COMMAND WORD PREVIOUS_WORD
_profpipe() {
    local word=$2 previous=$3 option argument=''
    local -a options choices
    COMPREPLY=()

    # Each is --flag, --option=PLACEHOLDER or --option=choice|choice.
    IFS=' ' read -ra options <<<"${_profpipe_options[${1##*/}]-}"

    # Bash makes three words of --by=model.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    for option in "${options[@]}"; do
        [[ $option != "$previous="* ]] || argument=${option#*=}
    done

    local IFS=' '
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        _profpipe_offer_files
    elif [[ $argument == [[:lower:]]* ]]; then
        IFS='|' read -ra choices <<<"$argument"
        _profpipe_offer "$word" "${choices[@]}"
    elif [[ -z $argument && $word == -* ]]; then
        _profpipe_offer "$word" "${options[@]%%=*}"
    else
        _profpipe_offer_files
    fi
}
