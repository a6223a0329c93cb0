/* SPDX-License-Identifier: BSD-2-Clause */
/* The cases, and what each must show. */
#ifndef NICAFF_FABTESTS_CASES_H
#define NICAFF_FABTESTS_CASES_H

#include "listing.h"
#include "target.h"

enum effect {
	ORDER_STAYS,
	NEAREST_NIC_FIRST,
	MAPPED_NIC_FIRST,
	MAPPED_NIC_ALONE,
	ORDER_AS_EXPECTED, /* under the caller's settings, which may warn */
};

struct test_case {
	const char *name;
	const char *alias; /* what runfabtests.sh calls it */
	struct variables variables;
	const char *map;     /* $D stands for a PCI device, and $N for a NIC */
	const char *warning; /* a word of the one warning, if there is one */
	uint64_t speed;	     /* that every entry must have, if not 0 */
	enum effect effect;
	bool checks_bonds; /* each must have its speed in sysfs */
};

/* What the cases need to know of the machine. */
struct machine {
	struct listing stock;
	const char *nic; /* for maps: one that is late in the stock list */
	char device[NAME_SIZE];
	const char *expected; /* the caller's summary of the list, or NULL */
};

enum outcome {
	PASSED,
	FAILED,
	SKIPPED, /* nothing was wrong, but this machine cannot show the effect
		  */
	OUTCOME_COUNT,
};

struct result {
	enum outcome outcome;
	const char *reason; /* NULL for a pass */
};

extern const struct test_case test_cases[];
extern const size_t test_case_count;

struct result judge(const struct test_case *test, const struct machine *machine,
		    const struct target *target,
		    const struct observation *seen);
struct result test_case_run(const struct test_case *test,
			    const struct machine *machine,
			    struct observation *seen);

#endif
