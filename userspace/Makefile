# SPDX-License-Identifier: GPL-2.0
# make [O=DIR] builds DIR/halfsync.

O ?= ../build/host
CFLAGS ?= -O2 -g

tool_flags := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -I. -I../module -I../module/include
# tracefs.h includes event-parse.h by its name alone.
tool_flags += -idirafter /usr/include/traceevent
tool_libs := -ltracefs -ltraceevent -lcsv -ljson-c -lz -lncurses -ltinfo -lpthread -lm
objects := $(patsubst %.c,$(O)/tool/%.o,$(wildcard *.c */*.c) values.c)

# The module reads its parameters with the same code.
vpath values.c ../module/common

$(O)/halfsync: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(tool_libs)

$(O)/tool/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(tool_flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(O)/halfsync $(O)/tool

.PHONY: clean
-include $(objects:.o=.d)
