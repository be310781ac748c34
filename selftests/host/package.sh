#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What a user gets from a clone of the last commit: make, make install and the packages.
# Nothing is installed on this machine, and the module is loaded only in a guest.
# test-time: slow
# shellcheck disable=SC2317 # check calls the functions
# shellcheck source=selftests/support/tap.sh
. "$(dirname "$0")/../support/tap.sh"

top=$(realpath "$(dirname "$0")/../..")
clone=$tmp/clone
unpacked=$tmp/unpacked
unset MAKEFLAGS MFLAGS MAKELEVEL

clones() {
	"$top/scripts/setup" tool vm deb
	git clone --quiet "file://$top" "$clone"
}

explains_missing_headers() {
	exits 2 make -C "$clone" KDIR="$tmp/nowhere" 2>"$tmp/stderr"
	grep "no kernel headers in $tmp/nowhere" "$tmp/stderr"
}

installs_and_uninstalls() {
	local root="$tmp/staging area" file

	make -C "$clone" -j"$(nproc)" install DESTDIR="$root" PREFIX=/opt/hs
	"$root/opt/hs/bin/halfsync" --help
	for file in share/man/man1/halfsync.1 share/bash-completion/completions/halfsync \
		include/halfsync/halfsync.h; do
		expect -s "$root/opt/hs/$file"
	done
	gcc -fsyntax-only -I "$root/opt/hs/include" -x c - <<<'#include <halfsync/uapi/halfsync.h>'
	make -C "$clone" uninstall DESTDIR="$root" PREFIX=/opt/hs
	expect -z "$(find "$root" -type f)"
}

builds_packages() {
	make -C "$clone" deb
	dpkg-deb -x "$clone"/build/deb/halfsync_*.deb "$unpacked"
	dpkg-deb -x "$clone"/build/deb/halfsync-dkms_*.deb "$unpacked"
	expect -z "$(git -C "$clone" status --porcelain)"
}

# dkms_module_runs KERNEL
dkms_module_runs() {
	local kdir release source work=$tmp/dkms-$1

	kdir=$("$top/scripts/kernel" "$1")/build
	release=$(cut -d'"' -f2 "$kdir/include/generated/utsrelease.h")
	source=$(basename "$unpacked"/usr/src/halfsync-*)
	mkdir -p "$work"/{tree,packaged}
	# Given no signing program, DKMS neither uses nor makes this machine's key.
	PATH=$PATH:/usr/sbin sign_file=/dev/null dkms build -m halfsync -v "${source#halfsync-}" \
		-k "$release" --dkmstree "$work/tree" --sourcetree "$unpacked/usr/src" \
		--installtree "$work/modules" --kernelsourcedir "$kdir" ||
		fail "$(find "$work" -name make.log -exec tail -n 40 {} +)"

	cp "$work"/tree/halfsync/*/"$release"/*/module/halfsync.ko* "$unpacked/usr/bin/halfsync" \
		"$work/packaged"
	"$top/scripts/vm" --kernel "$1" --add "$work/packaged" -- sh -c \
		'cd packaged && insmod halfsync.ko* && ./halfsync load --rate 2k --count 2000 --verify'
}

check "the repository clones" clones
check "make says what to do without kernel headers" explains_missing_headers
check "make install and make uninstall honour DESTDIR and PREFIX" installs_and_uninstalls
check "make deb builds both packages and leaves the tree clean" builds_packages
check "lintian has no error or warning" lintian --fail-on error,warning "$clone"/build/deb/*.deb
# The minimal kernel was built with clang, and has no preempt notifiers.
for kernel in 6.1 7.3 minimal; do
	check "DKMS builds for $kernel, and the packaged tool verifies a load" dkms_module_runs $kernel
done
finish
