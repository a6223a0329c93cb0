/* SPDX-License-Identifier: BSD-2-Clause */
/* The verdict, on standard output. */
#ifndef NICAFF_UTIL_REACH_REPORT_H
#define NICAFF_UTIL_REACH_REPORT_H

#include "reach/verdict.h"

/* The variable is the one for the rails.  Both put the findings in order. */
void reach_report_text(struct verdict *verdict, const char *variable);
void reach_report_json(struct verdict *verdict, const char *variable);

#endif
