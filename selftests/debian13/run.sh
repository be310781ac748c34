#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a user of Debian 13 gets from the last commit, tried in a bare debootstrap root.
# It needs root and about 5 GB, and is run on demand:
#
#   selftests/debian13/run.sh [DIRECTORY [STEP...]]
#
# A DIRECTORY is kept, so that a later run can repeat some steps in it. The module is
# loaded only in guests.
# shellcheck disable=SC2317,SC2016 # check calls the functions; the root's shell expands
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(realpath "$(dirname "$0")/../..")
root=$(realpath -m "${1:-$tmp/root}")
steps=" ${*:2} "

# inside USER SCRIPT: in that user's clone. The mounts end with the command.
inside() {
	unshare --mount sh -ec 'mount -t proc proc "$0/proc"; mount --rbind /dev "$0/dev"
		exec chroot "$0" "$@"' "$root" env -i PATH=/usr/sbin:/usr/bin \
		DEBIAN_FRONTEND=noninteractive ${http_proxy:+"http_proxy=$http_proxy"} \
		runuser -u "$1" -- bash -eo pipefail -c 'cd; [ -d halfsync ] || git init -q halfsync
			cd halfsync; git fetch -q /halfsync.bundle HEAD; git reset -q --hard FETCH_HEAD
			'"$2" </dev/null
}

mirror() {
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | grep -m1 .
}

bootstrap() {
	"$top/scripts/setup" root
	[ -n "$(mirror)" ] || apt-get update
	debootstrap --variant=minbase --include=git,make trixie "$root" "$(mirror)"
	chroot "$root" useradd --create-home user
}

# demo_as USER
demo_as() {
	inside "$1" 'make demo' | grep 'hardirq .* the top half'
}

tests() {
	inside root 'time make test' 2>&1 | tee "$tmp/log"
	note "$(tail -n 5 "$tmp/log" | xargs)"
	grep -xE '[1-9][0-9]* passed, 0 failed' "$tmp/log"
}

# A bare root lacks programs, such as kill(1), that a script might take for granted.
pipes() {
	expect "$(inside root 'echo hello | scripts/vm -- wc -c')" = 6
	exits 141 inside root 'scripts/vm -- yes | head -n 1'
}

versions() {
	local version

	for version in 6.1 6.12 7.3; do
		inside root "scripts/vm --kernel $version -- sh -c 'insmod halfsync.ko && uname -r'" |
			grep "^${version//./\\.}\."
	done
}

# A root shares this machine's kernel, so uname is made to name the installed one.
host_kernel() {
	# A guest brings its own initramfs, and making one takes minutes.
	inside root 'dpkg-divert --no-rename --add /usr/sbin/update-initramfs
		ln -sf /bin/true /usr/sbin/update-initramfs
		apt-get install -y --no-install-recommends linux-image-amd64 linux-headers-amd64'
	mkdir -p "$root/pretend"
	printf '#!/bin/sh\n[ "$1" = -r ] && echo %s || /bin/uname "$@"\n' \
		"$(basename "$root"/lib/modules/6.12.*)" >"$root/pretend/uname"
	chmod +x "$root/pretend/uname"
	inside user 'PATH=/pretend:$PATH; export HALFSYNC_CACHE=~/empty
		scripts/vm --kernel host -- sh -c "insmod halfsync.ko && uname -r" | grep -x "$(uname -r)"
		test ! -e ~/empty'
}

# Without Debian's name, that kernel is the default.
elsewhere() {
	inside root 'echo ID=another >/pretend/os-release
		mount --bind /pretend/os-release /etc/os-release
		PATH=/pretend:$PATH HALFSYNC_CACHE=~/empty make demo; test ! -e ~/empty' |
		grep 'hardirq .* the top half'
}

dkms() {
	echo "deb $(mirror) trixie-backports main" >"$root/etc/apt/sources.list.d/backports.list"
	inside root 'DEBFULLNAME=nobody DEBEMAIL=nobody@localhost make deb
		apt-get update
		apt-get install -y --no-install-recommends -t trixie-backports "$(apt-cache pkgnames |
			grep -E "^linux-headers-7\.3\.[^-]*-amd64$" | sort -V | tail -n 1)"
		apt-get install -y --no-install-recommends --reinstall ./build/deb/*.deb
		for version in 6.12 7.3; do
			dkms status | grep ", $version\..*installed"
			xz -dcf /lib/modules/"$version".*/updates/dkms/halfsync.ko* >/tmp/packaged.ko
			scripts/vm --kernel $version --add /tmp/packaged.ko --program halfsync -- sh -c \
				"insmod packaged.ko && halfsync load --rate 2k --count 2000 --verify"
		done'
}

# step NAME DESCRIPTION [COMMAND...]
step() {
	[[ $steps == '  ' || $steps == *" $1 "* ]] || return 0
	if [ $# -gt 2 ]; then check "${@:2}"; else check "$2" "$1"; fi
}

[ $UID -eq 0 ] || fail "debootstrap and chroot need root"
[ -d "$root/home/user" ] || check "debootstrap makes a root with only git and make" bootstrap
git -C "$top" bundle create --quiet "$root/halfsync.bundle" HEAD
step demo "make demo runs" demo_as root
step tests "make test passes"
step user "make demo runs for a user who is not root" demo_as user
step pipes "scripts/vm works in a pipe"
step versions "each kernel's name gives that version"
step host_kernel "--kernel host boots the installed image"
step elsewhere "on another distribution, make demo uses the host's kernel"
step dkms "the DKMS package builds for 6.12 and 7.3, and its modules run"
finish
