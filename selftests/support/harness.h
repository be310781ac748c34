/* SPDX-License-Identifier: GPL-2.0 */
/* kselftest's harness, run between loading the module and checking its total ledger. */
#ifndef SELFTESTS_HARNESS_H
#define SELFTESTS_HARNESS_H

#include "support.h"

#include <kselftest_harness.h>

/* Emulated guests with sanitizers are slow, and nothing here judges wall-clock speed. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT	900

int main(int argc, char **argv)
{
	module_load("");
	CHECK(!atexit(module_unload));
	return test_harness_run(argc, argv);
}

#endif /* SELFTESTS_HARNESS_H */
