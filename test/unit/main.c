/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs the tests that are linked in, or those that match a pattern with "*". */
#include "check.h"

static struct CMUnitTest tests[512];
static size_t test_count;

static int reset(void **state)
{
	(void) state;
	fixture_reset();
	return 0;
}

void register_test(const char *name, CMUnitTestFunction run)
{
	if (test_count == ARRAY_SIZE(tests)) {
		fprintf(stderr, "%s: no room for more tests\n", __FILE__);
		abort();
	}
	tests[test_count++] = (struct CMUnitTest){.name = name,
						  .test_func = run,
						  .setup_func = reset,
						  .teardown_func = reset};
}

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return !test_count ||
	       _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL);
}
