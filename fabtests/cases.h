/* SPDX-License-Identifier: BSD-2-Clause */
/* The cases, and what each must show. */
#ifndef NICAFF_FABTESTS_CASES_H
#define NICAFF_FABTESTS_CASES_H

#include "listing.h"

enum effect {
	ORDER_STAYS,
	ORDER_MAY_CHANGE,
	MAPPED_NIC_FIRST,
	MAPPED_NIC_ALONE,
};

struct test_case {
	const char *name;
	struct variables variables;
	const char *map; /* $D stands for a PCI device, and $N for a NIC */
	enum effect effect;
	const char *warning; /* a word of the one warning, if there is one */
	uint64_t speed;	     /* that every entry must have, if not 0 */
};

/* What the cases need to know of the machine. */
struct machine {
	struct listing stock;
	const char *nic; /* the last in the stock list */
	char device[NAME_SIZE];
};

extern const struct test_case test_cases[];
extern const size_t test_case_count;

/* Both return NULL for a pass, else why it failed. */
const char *judge(const struct test_case *test, const struct machine *machine,
		  const struct observation *seen);
const char *test_case_run(const struct test_case *test,
			  const struct machine *machine,
			  struct observation *seen);

#endif
