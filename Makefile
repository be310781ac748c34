# SPDX-License-Identifier: GPL-2.0
# The entry points. Kbuild describes the module, and scripts/ does the rest.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
M = $(CURDIR)
kernel = $(if $(KERNEL),--kernel "$(KERNEL)")

define help
make            build halfsync.ko for the running kernel or KDIR=, and ./halfsync
make module     build only halfsync.ko
make tool       build only ./halfsync
make demo       boot a QEMU guest, load the module and show it at work [KERNEL=]
make test       run the quick selftests on one kernel and the host [KERNEL= ARGS=]
make test-all   run every selftest on every kernel [ARGS=]
make torture    run long seeded stress tests [DURATION= SEED= ARGS=]
make coverage   report which lines of the module the tests run
make bench      measure costs on the instruction clock [KERNEL= ARGS=]
make lint       run checkpatch, sparse, W=1, kernel-doc and shellcheck
make figures    draw the pictures in docs from fresh runs
make install    install the tool, its manual and the headers [PREFIX= DESTDIR=]
make uninstall  remove them again
make deb        build the DKMS and tool packages in build/deb
make clean      remove everything built here; downloaded kernels stay cached
endef

define no_headers
There are no kernel headers in $(KDIR). Do one of these:
  apt install linux-headers-$(shell uname -r)    (Fedora: dnf install kernel-devel)
  make KDIR=DIR    to build for the kernel or headers in DIR
  make demo        to try the module in a guest, which needs no headers here
endef

define no_clang
The kernel in $(KDIR) was built with clang, so the module must be too:
  apt install clang lld llvm    (Fedora: dnf install clang lld llvm)
endef
export help no_headers no_clang

root := $(DESTDIR)$(PREFIX)
tool := $(root)/bin/halfsync
manual := $(root)/share/man/man1/halfsync.1
completion := $(root)/share/bash-completion/completions/halfsync
headers := $(root)/include/halfsync

# A module needs the compiler that built its kernel, unless the caller has chosen one.
kernel_has = $(shell grep -s '^CONFIG_$(1)=y' "$(KDIR)/include/config/auto.conf")
ifeq ($(LLVM)$(filter command,$(origin CC)),)
toolchain := $(if $(call kernel_has,CC_IS_CLANG),$(if $(call kernel_has,LD_IS_LLD),LLVM=1,CC=clang))
endif

all: module tool

module:
	@test -f "$(KDIR)/Makefile" || { echo "$$no_headers" >&2; exit 1; }
	@test -z "$(toolchain)" || command -v clang >/dev/null || { echo "$$no_clang" >&2; exit 1; }
	$(MAKE) -C "$(KDIR)" M="$(M)" $(toolchain) modules

tool:
	@$(MAKE) -C userspace O=../build/host || \
		{ echo "If a library is missing, scripts/setup tool installs it." >&2; exit 1; }
	install -C build/host/halfsync halfsync

demo:
	@scripts/vm $(kernel) -- sh -c 'insmod halfsync.ko && halfsync demo && \
		echo && echo "# cat /sys/kernel/debug/halfsync/stats" && \
		cat /sys/kernel/debug/halfsync/stats'

test:
	@scripts/test $(or $(ARGS),--quick $(if $(KERNEL),-k "$(KERNEL)"))

test-all:
	@scripts/test $(ARGS)

# DURATION and SEED reach it through the environment.
torture:
	@scripts/torture $(ARGS)

bench:
	@scripts/vm $(kernel) --icount --timeout 1800 -- \
		sh -c 'insmod halfsync.ko && halfsync bench "$$@"' sh $(ARGS)

coverage lint figures:
	@scripts/$@

deb:
	@scripts/package/deb

install: tool
	install -D halfsync "$(tool)"
	install -D -m 644 userspace/halfsync.1 "$(manual)"
	install -D -m 644 userspace/halfsync.bash "$(completion)"
	install -D -m 644 -t "$(headers)" module/include/halfsync.h
	install -D -m 644 -t "$(headers)/uapi" module/include/uapi/*.h

uninstall:
	rm -f "$(tool)" "$(manual)" "$(completion)"
	rm -rf "$(headers)"

# Kbuild's own "clean" would need the headers.
clean:
	rm -rf build halfsync Module.symvers modules.order
	find . -name .git -prune -o -type f \( -name '*.o' -o -name '*.ko' -o -name '*.mod' -o \
		-name '*.mod.c' -o -name '.*.cmd' -o -name '.*.d' \) -exec rm {} +

help:
	@echo "$$help"

.PHONY: all module tool demo test test-all torture bench coverage lint figures deb install uninstall clean help
