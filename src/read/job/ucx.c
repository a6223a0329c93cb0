/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

#include "read/sysfs.h"
#include "read/job/ucx.h"

/* UCX warns of any name in its list that it does not offer. */
static bool serves_tcp(struct reader *reader, const struct ifaddrs *ifa)
{
	const struct sockaddr_in6 *address = (const void *) ifa->ifa_addr;

	if (!address || !(ifa->ifa_flags & IFF_RUNNING) ||
	    strpbrk(ifa->ifa_name, ":,[") ||
	    sysfs_exists(reader, SYS_NET "/%s/bridge", ifa->ifa_name))
		return false;
	return ifa->ifa_addr->sa_family == AF_INET ||
	       (ifa->ifa_addr->sa_family == AF_INET6 &&
		!IN6_IS_ADDR_LINKLOCAL(&address->sin6_addr));
}

bool read_tcp_interfaces(struct reader *reader, char *list, size_t size)
{
	struct ifaddrs *all;

	if (getifaddrs(&all)) {
		reader_note(reader, -errno);
		return false;
	}
	snprintf(list, size, ",");
	for (const struct ifaddrs *ifa = all; ifa; ifa = ifa->ifa_next)
		/* An interface comes once for each of its addresses. */
		if (!strstr(list, sentence(",%s,", ifa->ifa_name).text) &&
		    serves_tcp(reader, ifa))
			text_append(list, size, "%s,", ifa->ifa_name);
	list[strlen(list) - 1] = '\0';
	freeifaddrs(all);
	return true;
}
