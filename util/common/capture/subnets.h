/* SPDX-License-Identifier: BSD-2-Clause */
/* IP subnets as a capture may show them. */
#ifndef NICAFF_UTIL_COMMON_CAPTURE_SUBNETS_H
#define NICAFF_UTIL_COMMON_CAPTURE_SUBNETS_H

#include <netinet/in.h>

#include "base/subnet.h"

/*
 * Clears the host's bits.  Returns false where the rest would still give the
 * host away, and for a link-local subnet, which every link has.
 */
bool subnet_without_host(const struct subnet *address, struct subnet *subnet);

/* As subnet_without_host(), for what may have been cleared before. */
bool subnet_of_network(const struct subnet *address, struct subnet *subnet);

int subnet_compare(const struct subnet *a, const struct subnet *b);

struct subnet_text {
	char text[INET6_ADDRSTRLEN + sizeof("/128")];
};

struct subnet_text subnet_text(const struct subnet *subnet);

#endif
