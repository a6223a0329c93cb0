/* SPDX-License-Identifier: BSD-2-Clause */
/* Keeping the host's signals and our work apart, on the calling thread. */
#ifndef NICAFF_BASE_SIGNALS_H
#define NICAFF_BASE_SIGNALS_H

#include <signal.h>

/*
 * A handler that calls exit() can hang if it interrupts malloc() or the loader.
 * Between these two, signals wait.
 */
void signals_defer(sigset_t *saved);
void signals_resume(const sigset_t *saved);

/* Runs a function that may write to a pipe with no reader. */
void without_sigpipe(void (*write_line)(const char *line), const char *line);

#endif
