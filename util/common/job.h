/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Running a job, and waiting for one.  The calls that wait leave the signals
 * that they took blocked, so that a second one cannot cut the report short.
 */
#ifndef NICAFF_UTIL_COMMON_JOB_H
#define NICAFF_UTIL_COMMON_JOB_H

#include <stdint.h>

/* Runs it in place of this process.  Returns only if it cannot. */
int job_become(char **program);

/* Runs it as a child.  Returns its exit status, as a shell would give it. */
int job_run(char **program);

/* For a job that is not ours.  SIGINT and SIGTERM end the wait early. */
void job_watch(uint64_t milliseconds);

#endif
