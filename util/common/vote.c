/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/common.h"

static int by_value(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *) a, *(const uint64_t *) b);
}

uint64_t vote(uint64_t *ballots, size_t count)
{
	size_t run = 0, longest = 0;
	uint64_t winner = 0;

	qsort(ballots, count, sizeof(*ballots), by_value);
	for (size_t i = 0; i < count; i++) {
		run = i && ballots[i] == ballots[i - 1] ? run + 1 : 1;
		if (ballots[i] && run >= longest) {
			longest = run;
			winner = ballots[i];
		}
	}
	return winner;
}
