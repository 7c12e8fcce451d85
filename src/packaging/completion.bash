# shellcheck shell=bash
# bash completion for pcrun and pcshim. Options come from --help, so they never go stale.

_pcshim_offer() {
    local word=${COMP_WORDS[COMP_CWORD]} before=
    [[ $word == *,* ]] && before=${word%,*},
    mapfile -t COMPREPLY < <(compgen -P "$before" -W "$1" -- "${word##*,}")
}

# Whether the program's own words have begun. $1 is the position of pcrun's first option.
_pcshim_program_at() {
    local at valued
    valued=" $(pcshim run --help | sed -nE 's/^ +(-.)?,? *(--[a-z-]+)? [A-Z]{2}.*/\1 \2/p' | tr '\n' ' ')"
    for ((at = $1; at <= COMP_CWORD; at++)); do
        if [[ ${COMP_WORDS[at]} == -- ]] && ((at < COMP_CWORD)); then
            echo $((at + 1))
            return
        elif [[ ${COMP_WORDS[at]} == = ]]; then
            ((at++))
        elif [[ ${COMP_WORDS[at]} != -* ]]; then
            echo "$at"
            return
        elif [[ $valued == *" ${COMP_WORDS[at]} "* && ${COMP_WORDS[at + 1]-} != = ]]; then
            ((at++))
        fi
    done
}

_pcshim() {
    local command=run first=1 program_at=
    COMPREPLY=()
    if [[ ${COMP_WORDS[0]} == *pcshim ]]; then
        command=${COMP_WORDS[1]} first=2
        ((COMP_CWORD > 1)) || {
            _pcshim_offer "$(pcshim --help | sed -nE 's/^  ([a-z]+) .*/\1/p') --help --version"
            return
        }
    fi
    [[ $command == run ]] && program_at=$(_pcshim_program_at "$first")
    if [[ $program_at ]]; then
        if declare -F _command_offset >/dev/null; then
            _command_offset "$program_at"
        elif ((program_at == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
        fi
        return
    fi
    case ${COMP_WORDS[COMP_CWORD - 1]} in
    -e | --events | --attr) _pcshim_offer "$(pcshim list 2>/dev/null | sed -nE 's/^  ([A-Za-z@][^ ]*) .*/\1/p')" ;;
    -M | --metrics) _pcshim_offer "topdown flops $(pcshim list metric 2>/dev/null | sed -nE 's/^  ([^ ]+) .*/\1/p')" ;;
    --by) _pcshim_offer 'thread name pool process program rank host run job region wait interval function' ;;
    --regions) _pcshim_offer 'omp mpi papi likwid' ;;
    --format)
        case $command in
        flame) _pcshim_offer 'svg folded pprof' ;;
        compare) _pcshim_offer 'table markdown json' ;;
        *) _pcshim_offer 'table csv json perf html trace' ;;
        esac
        ;;
    *)
        [[ ${COMP_WORDS[COMP_CWORD]} != -* ]] ||
            _pcshim_offer "$(pcshim "$command" --help 2>/dev/null |
                sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p') --help --version"
        ;;
    esac
}

complete -o default -F _pcshim pcrun pcshim
