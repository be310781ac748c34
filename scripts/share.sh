# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The way back for scripts/vm --share.

# Type, permissions, link target and contents.
same_file() {
	[ "$(find "$1" -maxdepth 0 -printf '%y%m%l')" = "$(find "$2" -maxdepth 0 -printf '%y%m%l')" ] &&
		{ [ -L "$1" ] || cmp -s "$1" "$2"; }
}

# entries DIRECTORY: the type and path of all that is below it, sorted and NUL-terminated.
entries() {
	find "$1" -mindepth 1 -type d,f,l -printf '%y%P\0' | LC_ALL=C sort -z
}

# apply_changes BEFORE AFTER DIRECTORY: does to DIRECTORY what turned BEFORE into AFTER.
# What the guest left alone is not touched, even if the host has changed it meanwhile.
apply_changes() {
	local entry path status=0

	while IFS= read -rd '' entry; do
		path=$3/${entry:1}
		if [[ $entry == d* ]]; then
			[ ! -d "$path" ] || rmdir --ignore-fail-on-non-empty "$path"
		else
			rm -f "$path"
		fi || status=1
	done < <(LC_ALL=C comm -z -23 <(entries "$1") <(entries "$2") | tac -s '')

	while IFS= read -rd '' entry; do
		path=${entry:1}
		if [[ $entry == d* ]]; then
			[[ -d $1/$path && ! -L $1/$path ]] || mkdir -p "$3/$path"
		elif ! same_file "$1/$path" "$2/$path" 2>/dev/null; then
			cp -PT --preserve=mode --remove-destination "$2/$path" "$3/$path"
		fi || status=1
	done < <(entries "$2")
	return $status
}
