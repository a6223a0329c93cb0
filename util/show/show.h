/* SPDX-License-Identifier: BSD-2-Clause */
/* The forms of show. */
#ifndef NICAFF_UTIL_SHOW_SHOW_H
#define NICAFF_UTIL_SHOW_SHOW_H

#include "common/choices.h"

/* With all, or where the screen is wide enough, the whole matrix. */
void show_tables(const struct choices *choices, bool all);
void show_json(const struct choices *choices);
void show_dot(const struct choices *choices);

#endif
