# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts in this directory.

top=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cache=${HALFSYNC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/halfsync}
cache=$(realpath -m "$cache")
export top cache

# The variables of a calling make are not meant for the builds that start here.
unset MAKEFLAGS MFLAGS MAKELEVEL DESTDIR PREFIX

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

usage_error() {
	say "$@"
	exit 2
}

# lock FILE: hold FILE until this shell or subshell exits.
lock() {
	local fd

	mkdir -p "$(dirname "$1")"
	exec {fd}>"$1"
	flock "$fd"
}

# quietly COMMAND...: show a command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" | tail -n 60 >&2
	die "failed: $*"
}
