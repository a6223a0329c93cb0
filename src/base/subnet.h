/* SPDX-License-Identifier: BSD-2-Clause */
/* An IPv4 or IPv6 address with the length of its subnet's prefix. */
#ifndef NICAFF_BASE_SUBNET_H
#define NICAFF_BASE_SUBNET_H

#include <sys/socket.h>

#include "base/span.h"

struct subnet {
	sa_family_t family;
	uint8_t address[16];
	unsigned int prefix; /* in bits */
};

/* Reads ADDRESS/PREFIX, or an address alone as a subnet of one. */
bool subnet_parse(struct span text, struct subnet *subnet);

/* False for any other family.  The mask may be NULL. */
bool subnet_of_sockaddr(const struct sockaddr *address,
			const struct sockaddr *mask, struct subnet *subnet);

/* Whether member's address lies in the subnet. */
bool subnet_holds(const struct subnet *subnet, const struct subnet *member);

#endif
