/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/array.h"
#include "groups.h"

int main(void)
{
	static int (*const groups[])(void) = {
		test_base,  test_target,       test_distance, test_auto,
		test_cpu,   test_map,	       test_manual,   test_overrides,
		test_units, test_topology_xml, test_topology, test_order,
		test_limit, test_rails,	       test_view,     test_property,
	};
	int failed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		failed += groups[i]();
	return failed != 0;
}
