# SPDX-License-Identifier: GPL-2.0
# make O=DIR builds DIR/guest-io.

$(O)/guest-io: guest-io.c
	$(CC) -O2 -Wall -Wextra -Werror $(CPPFLAGS) $(LDFLAGS) -o $@ $<
