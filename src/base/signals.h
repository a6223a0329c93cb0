/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeping the host's signals and our work apart, on the calling thread. */
#ifndef NICAFF_BASE_SIGNALS_H
#define NICAFF_BASE_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

/*
 * A handler that calls exit() can hang if it interrupts malloc() or the loader.
 * Between these two, signals wait.
 */
void signals_defer(sigset_t *saved);
void signals_resume(const sigset_t *saved);

/* Between these two, a write to a pipe with no reader merely fails. */
struct sigpipe_guard {
	sigset_t saved;
	bool was_pending;
};

struct sigpipe_guard sigpipe_ignore(void);
void sigpipe_restore(const struct sigpipe_guard *guard);

#endif
