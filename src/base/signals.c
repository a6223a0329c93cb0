/* SPDX-License-Identifier: BSD-2-Clause */
#include <pthread.h>
#include <stdbool.h>
#include <time.h>

#include "base/array.h"
#include "base/signals.h"

void signals_defer(sigset_t *saved)
{
	/* The kernel kills a process that has blocked one of these. */
	static const int faults[] = {SIGSEGV, SIGBUS,  SIGFPE,
				     SIGILL,  SIGTRAP, SIGSYS};
	sigset_t all;

	sigfillset(&all);
	for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
		sigdelset(&all, faults[i]);
	pthread_sigmask(SIG_BLOCK, &all, saved);
}

void signals_resume(const sigset_t *saved)
{
	pthread_sigmask(SIG_SETMASK, saved, NULL);
}

static bool sigpipe_is_pending(void)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, SIGPIPE);
}

void without_sigpipe(void (*write_line)(const char *line), const char *line)
{
	sigset_t sigpipe, saved;
	bool was_pending;

	sigemptyset(&sigpipe);
	sigaddset(&sigpipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &sigpipe, &saved);
	was_pending = sigpipe_is_pending();
	write_line(line);
	if (!was_pending && sigpipe_is_pending())
		sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
	signals_resume(&saved);
}
