# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts in this directory.

top=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
cache=${HALFSYNC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/halfsync}
cache=$(realpath -m "$cache")
kernel_names='6.1, 6.12, 6.12-rt, 6.12-arm64, 7.3, debug, kcsan, minimal, host'
export top cache kernel_names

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

# os_release FIELD: of this machine's distribution.
os_release() {
	sed -n "s/^$1=//p" /etc/os-release | tr -d \"
}

default_kernel() {
	[ "$(os_release ID)" = debian ] && echo 6.12 || echo host
}
