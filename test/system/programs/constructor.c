/* SPDX-License-Identifier: BSD-2-Clause */
/* A library that does its work as it is loaded. */
#include "steps.h"

__attribute__((constructor)) static void start(void)
{
	in_constructor();
}
