/* SPDX-License-Identifier: BSD-2-Clause */
#include <pthread.h>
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

static sigset_t only_sigpipe(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	return set;
}

struct sigpipe_guard sigpipe_ignore(void)
{
	sigset_t sigpipe = only_sigpipe();
	struct sigpipe_guard guard;

	pthread_sigmask(SIG_BLOCK, &sigpipe, &guard.saved);
	guard.was_pending = sigpipe_is_pending();
	return guard;
}

void sigpipe_restore(const struct sigpipe_guard *guard)
{
	sigset_t sigpipe = only_sigpipe();

	if (!guard->was_pending && sigpipe_is_pending())
		sigtimedwait(&sigpipe, NULL, &(struct timespec){0});
	signals_resume(&guard->saved);
}
