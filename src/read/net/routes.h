/* SPDX-License-Identifier: BSD-2-Clause */
/* What the kernel's routing says of the NICs. */
#ifndef NICAFF_READ_NET_ROUTES_H
#define NICAFF_READ_NET_ROUTES_H

#include "read/reader.h"

/* Whether the NICs reach each other.  They need PART_NETWORKS. */
struct rails read_rails(struct reader *reader, const struct nic **nics,
			size_t count);

#endif
