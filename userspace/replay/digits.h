/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as spreadsheets write them: 1234.5 may be "1,234.5", "1.234,5" or "1 234,5". */
#ifndef DIGITS_H
#define DIGITS_H

#include <stdbool.h>

/*
 * Copies @text to @plain, which has as much room, with a decimal point and no
 * separators of thousands. @mark is its decimal mark, '.' or ','. False if the
 * other mark is there, and does not separate thousands.
 */
bool digits_plain(const char *text, char mark, char *plain);

#endif /* DIGITS_H */
