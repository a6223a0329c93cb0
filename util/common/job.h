/* SPDX-License-Identifier: BSD-2-Clause */
/* Running the user's program. */
#ifndef NICAFF_UTIL_COMMON_JOB_H
#define NICAFF_UTIL_COMMON_JOB_H

/* In place of this process.  If it cannot, it returns a shell's exit status. */
int job_become(char **program);

#endif
