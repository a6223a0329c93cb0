/* SPDX-License-Identifier: BSD-2-Clause */
/* One function for each file of tests; it returns how many failed. */
#ifndef NICAFF_TEST_GROUPS_H
#define NICAFF_TEST_GROUPS_H

int test_base(void);
int test_target(void);
int test_distance(void);
int test_auto(void);
int test_cpu(void);
int test_map(void);
int test_manual(void);
int test_overrides(void);
int test_units(void);
int test_topology_xml(void);
int test_topology(void);
int test_order(void);
int test_limit(void);
int test_rails(void);
int test_view(void);
int test_property(void);

#endif
