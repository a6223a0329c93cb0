/* SPDX-License-Identifier: BSD-2-Clause */
/* Waiting: each wait has a deadline, and a line on the terminal. */
#ifndef NICAFF_UTIL_REACH_WAIT_H
#define NICAFF_UTIL_REACH_WAIT_H

#include <stdbool.h>

#include "base/text.h"

struct wait {
	double start, seconds;
};

struct wait wait_start(double seconds);

/* Moves the deadline to that long from now. */
void wait_extend(struct wait *wait, double seconds);

/* Shows the progress and sleeps a little, or returns false at the deadline. */
bool wait_more(const struct wait *wait, const char *fmt, ...) PRINTF_LIKE(2, 3);

/* Clears the line, before anything else is printed. */
void wait_clear_progress(void);

#endif
