# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for halfsync. It asks the tool for its words, so it cannot go stale.

# The words that the tool offers when it meets "?" after these arguments.
_halfsync_choices() {
	"$@" '?' --help 2>&1 | sed -n 's/^halfsync: .*he choices are //p' | tr -d ,
}

_halfsync() {
	local tool=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words='' prefix=''

	[ "$word" != = ] || word=''
	[ "$previous" != = ] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	if [ "$COMP_CWORD" -eq 1 ]; then
		words="$(_halfsync_choices "$tool") --help --version"
	elif [[ $word == -* ]]; then
		words="$("$tool" "$command" --help 2>&1 | grep -oE '^  --[a-z-]+') --help"
	elif [[ $previous =~ ^--(svg|output|replay)$ || $command =~ ^(plot|diff)$ ]]; then
		compopt -o filenames 2>/dev/null || true
		mapfile -t COMPREPLY < <(compgen -f -- "$word")
		return
	elif [ "$previous" = --require ]; then
		compopt -o nospace 2>/dev/null || true
		words='p50= p99= p99.9= max= loss= start.p99= start.max='
	elif [[ $previous == --* ]]; then
		words=$(_halfsync_choices "$tool" "$command" "$previous")
		[[ $word != *,* ]] || prefix=${word%,*},
	elif [ "$command" = demo ]; then
		words=$("$tool" demo --help | sed -n '1s/.*\[\(.*\)\]$/\1/p' | tr '|' ' ')
	fi
	mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$words" -- "${word##*,}")
}

complete -F _halfsync halfsync
