# SPDX-License-Identifier: GPL-2.0
# Builds the selftests and stages them for run_kselftest.sh:
#
#   make -C selftests [O=DIR] [KSELFTEST=DIR] install INSTALL_PATH=DIR
#
# KSELFTEST is tools/testing/selftests of Linux 6.12 or later.

O ?= ../build/$(shell uname -m)
INSTALL_PATH ?= $(O)/kselftest
ifndef KSELFTEST
KSELFTEST := $(shell ../scripts/kernel tools)/tools/testing/selftests
endif

out := $(O)/selftests
CFLAGS ?= -O2 -g
flags := -std=gnu11 -Wall -Wextra -Werror -I. -I../module -I../module/include
hosted := -D_GNU_SOURCE -pthread -isystem $(KSELFTEST)

programs := $(basename $(notdir $(wildcard device/*.c)))
ifeq ($(filter x86_64-%,$(shell $(CC) -dumpmachine)),)
programs := $(filter-out compat32,$(programs))
endif
scripts := $(wildcard device/*.sh tool/*.sh)
support := $(patsubst %.c,$(out)/%.o,$(wildcard support/*.c))
headers := $(wildcard support/*.h) ../module/include/uapi/halfsync.h $(wildcard ../module/common/*.h)

all: $(addprefix $(out)/,$(programs))

$(out)/%.o: %.c $(headers) Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) $(hosted) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(out)/%: $(out)/device/%.o $(support)
	$(CC) -pthread $(LDFLAGS) -o $@ $^ -luring -lz

# Without a C library, since the 32-bit one conflicts with the cross compiler.
$(out)/compat32: device/compat32.c $(headers) Makefile
	@mkdir -p $(@D)
	$(CC) $(flags) -O2 -m32 -ffreestanding -nostdlib -static -fno-pie -fno-stack-protector \
		-isystem /usr/include/x86_64-linux-gnu -e start -o $@ $<

install: all
	install -d $(INSTALL_PATH)/kselftest $(INSTALL_PATH)/halfsync/support
	install -C $(KSELFTEST)/run_kselftest.sh $(INSTALL_PATH)
	install -C $(addprefix $(KSELFTEST)/kselftest/,runner.sh prefix.pl) $(INSTALL_PATH)/kselftest
	install -C $(addprefix $(out)/,$(programs)) $(scripts) $(INSTALL_PATH)/halfsync
	install -C -m 644 settings $(INSTALL_PATH)/halfsync
	install -C -m 644 support/*.sh $(INSTALL_PATH)/halfsync/support
	printf 'halfsync:%s\n' $(sort $(programs) $(notdir $(scripts))) \
		>$(INSTALL_PATH)/kselftest-list.txt

clean:
	rm -rf $(out)

.PHONY: all install clean
.SECONDARY:
