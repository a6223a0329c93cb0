/* SPDX-License-Identifier: BSD-2-Clause */
#include <arpa/inet.h>

#include "common/capture/capture.h"

static bool is_link_local(const struct subnet *subnet)
{
	const uint8_t *bytes = subnet->address;

	return subnet->family == AF_INET ?
		       bytes[0] == 169 && bytes[1] == 254 :
		       bytes[0] == 0xfe && (bytes[1] & 0xc0) == 0x80;
}

bool subnet_of_network(const struct subnet *address, struct subnet *subnet)
{
	unsigned int bits = address->family == AF_INET ? 32 : 128;

	*subnet = *address;
	for (unsigned int bit = subnet->prefix; bit < bits; bit++)
		subnet->address[bit / 8] &= (uint8_t) ~(0x80 >> bit % 8);

	/* A subnet of one or two has no address that is not a host's. */
	return subnet->prefix + 1 < bits && !is_link_local(address);
}

bool subnet_without_host(const struct subnet *address, struct subnet *subnet)
{
	return subnet_of_network(address, subnet) &&
	       subnet_compare(address, subnet);
}

int subnet_compare(const struct subnet *a, const struct subnet *b)
{
	int order = memcmp(a->address, b->address, sizeof(a->address));

	if (a->family != b->family)
		return COMPARE(a->family, b->family);
	return order ? order : COMPARE(a->prefix, b->prefix);
}

struct sentence subnet_text(const struct subnet *subnet)
{
	struct sentence out = {""};

	inet_ntop(subnet->family, subnet->address, out.text, sizeof(out.text));
	text_append(out.text, sizeof(out.text), "/%u", subnet->prefix);
	return out;
}
