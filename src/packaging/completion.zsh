#compdef pcrun pcshim
# zsh completion for pcrun and pcshim. Options come from --help, so they never go stale.

local command=run line formats='table csv json perf html trace' action
local -a specs

if [[ $service == pcshim ]]; then
    if (( CURRENT == 2 )); then
        specs=(${(f)"$(pcshim --help | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
        _describe command specs
        return
    fi
    command=$words[2]
    shift words
    (( CURRENT-- ))
fi
[[ $command == flame ]] && formats='svg folded pprof'
[[ $command == compare ]] && formats='table markdown json'

for line in ${(f)"$(pcshim $command --help 2>/dev/null)"}; do
    [[ $line =~ '^ +((-.), )?(--[a-z-]+)( [A-Z][^ ]*)? *(.*)' ]] || continue
    case $match[3] in
    --events | --attr) action=':event:_sequence compadd - $(pcshim list | sed -nE "s/^  ([A-Za-z@][^ ]*) .*/\1/p")' ;;
    --metrics) action=':metric:_sequence compadd - topdown flops $(pcshim list metric | sed -nE "s/^  ([^ ]+) .*/\1/p")' ;;
    --by) action=':key:_sequence compadd - thread name pool process program rank host run job region wait interval function' ;;
    --regions) action=':kind:_sequence compadd - omp mpi papi likwid' ;;
    --format) action=":format:($formats)" ;;
    --pid) action=':process:_pids' ;;
    *) action=${match[4]:+:value:_files} ;;
    esac
    specs+=("*$match[3][${match[5]//[\[\]]/}]$action")
    [[ -z $match[2] ]] || specs+=("*$match[2][${match[5]//[\[\]]/}]$action")
done

if [[ $command == run ]]; then
    _arguments -S -A '-*' $specs '*:: :_normal'
else
    _arguments $specs '*:file:_files'
fi
