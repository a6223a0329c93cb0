/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Waiting for a job.  These leave the signals that they took blocked, so that a
 * second one cannot cut the report short.
 */
#ifndef NICAFF_UTIL_TRAFFIC_WATCH_H
#define NICAFF_UTIL_TRAFFIC_WATCH_H

/* Runs it as a child.  Returns its exit status, as a shell would give it. */
int watch_program(char **program);

/* Until that time of seconds_now(), or SIGINT or SIGTERM. */
void watch_until(double end);

double seconds_now(void);

#endif
