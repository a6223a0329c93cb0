/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/net/routes.h"

struct rails read_rails(struct reader *reader, const struct nic **nics,
			size_t count)
{
	(void) reader;
	(void) nics;
	(void) count;
	return (struct rails){.state = RAILS_NOT_ASKED};
}
