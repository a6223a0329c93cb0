/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * exit() frees libfabric's providers under any thread that is in fi_getinfo().
 * Our first call is many times as long as stock's, and must not crash for it.
 */
#ifndef NICAFF_PROV_EXIT_H
#define NICAFF_PROV_EXIT_H

#include <stdatomic.h>

/* One for each provider, since libfabric also cleans up those it rejects. */
struct exit_watch {
	atomic_long thread; /* that cleaned up, or 0 */
};

/* For the provider's cleanup to call. */
void exit_note_begun(struct exit_watch *watch);

/* Keeps this thread out of libfabric if another one's exit() has freed that. */
void exit_outlast(const struct exit_watch *watch);

#endif
