/* SPDX-License-Identifier: BSD-2-Clause */
#include "caller.h"

enum caller caller_find(void)
{
	return CALLER_OTHER;
}
