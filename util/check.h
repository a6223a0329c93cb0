/* SPDX-License-Identifier: BSD-2-Clause */
/* What check finds. */
#ifndef NICAFF_UTIL_CHECK_H
#define NICAFF_UTIL_CHECK_H

#include <jansson.h>

#include "choices.h"

/* Appends an object with the id, the problem and the remedy to an array. */
void add_finding(json_t *findings, const char *id, const char *remedy,
		 const char *fmt, ...) PRINTF_LIKE(4, 5);

void check_hardware(json_t *findings, const struct choices *choices);

/* Holds the plan in force against what auto would choose. */
void check_choices(json_t *findings, const struct choices *choices);

#endif
