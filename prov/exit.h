/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * exit() frees libfabric's providers under any thread that is in fi_getinfo().
 * Our first call is many times as long as stock's, and must not crash for it.
 */
#ifndef NICAFF_PROV_EXIT_H
#define NICAFF_PROV_EXIT_H

/* For a provider's cleanup to call. */
void exit_note_begun(void);

/* Keeps this thread out of libfabric if another one's exit() has freed that. */
void exit_outlast(void);

#endif
