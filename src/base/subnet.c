/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <arpa/inet.h>

#include "base/subnet.h"

static size_t address_size(sa_family_t family)
{
	return family == AF_INET ? sizeof(struct in_addr) :
				   sizeof(struct in6_addr);
}

bool subnet_parse(struct span text, struct subnet *subnet)
{
	char address[INET6_ADDRSTRLEN + 1];
	uint64_t prefix;

	span_copy(span_take_until(&text, "/"), address, sizeof(address));
	*subnet = (struct subnet){.family = strchr(address, ':') ? AF_INET6 :
								   AF_INET};
	prefix = 8 * address_size(subnet->family);
	if (span_skip(&text, "/") &&
	    !span_take_number(&text, 10, prefix, &prefix))
		return false;
	subnet->prefix = (unsigned int) prefix;
	return !text.len &&
	       inet_pton(subnet->family, address, subnet->address) == 1;
}

static const uint8_t *bytes_of(const struct sockaddr *address,
			       sa_family_t family)
{
	return (const uint8_t *) address +
	       (family == AF_INET ? offsetof(struct sockaddr_in, sin_addr) :
				    offsetof(struct sockaddr_in6, sin6_addr));
}

bool subnet_of_sockaddr(const struct sockaddr *address,
			const struct sockaddr *mask, struct subnet *subnet)
{
	sa_family_t family = address ? address->sa_family : AF_UNSPEC;

	if (family != AF_INET && family != AF_INET6)
		return false;
	*subnet = (struct subnet){.family = family};
	memcpy(subnet->address, bytes_of(address, family),
	       address_size(family));
	for (size_t i = 0; i < address_size(family); i++)
		subnet->prefix += (unsigned int) __builtin_popcount(
			mask ? bytes_of(mask, family)[i] : UINT8_MAX);
	return true;
}

bool subnet_holds(const struct subnet *subnet, const struct subnet *member)
{
	size_t whole = subnet->prefix / 8;
	unsigned int rest = subnet->prefix % 8;

	return subnet->family == member->family &&
	       !memcmp(subnet->address, member->address, whole) &&
	       (!rest || !((subnet->address[whole] ^ member->address[whole]) >>
			   (8 - rest)));
}
