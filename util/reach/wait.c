/* SPDX-License-Identifier: BSD-2-Clause */
#include <sys/param.h>
#include <time.h>

#include "reach/reach.h"

/* A long wait polls less often, to spare the file server. */
#define MIN_PAUSE_SECONDS 0.05
#define MAX_PAUSE_SECONDS 0.9
#define PAUSES_PER_WAIT 4

#define CLEAR_LINE "\r\033[K"

struct wait wait_start(double seconds)
{
	return (struct wait){seconds_now(), seconds};
}

void wait_extend(struct wait *wait, double seconds)
{
	wait->seconds = seconds_now() - wait->start + seconds;
}

bool wait_more(const struct wait *wait, const char *fmt, ...)
{
	double waited = seconds_now() - wait->start;
	double pause = MIN(MIN_PAUSE_SECONDS + waited / PAUSES_PER_WAIT,
			   MAX_PAUSE_SECONDS);
	va_list args;

	if (waited >= wait->seconds)
		return false;
	if (isatty(STDERR_FILENO)) {
		fputs(CLEAR_LINE, stderr);
		va_start(args, fmt);
		vfprintf(stderr, fmt, args);
		va_end(args);
		fprintf(stderr, " (%.0f s left)", wait->seconds - waited);
	}
	nanosleep(&(struct timespec){.tv_nsec = (long) (pause * 1e9)}, NULL);
	return true;
}

void wait_clear_progress(void)
{
	if (isatty(STDERR_FILENO))
		fputs(CLEAR_LINE, stderr);
}
