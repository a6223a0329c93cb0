/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <ifaddrs.h>
#include <limits.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/sysfs.h"
#include "read/job/ucx.h"

#define CONF_MAX_MIB 1

/* The transports that can carry a job's messages over an RDMA device. */
enum {
	RC_VERBS = 1 << 0,
	RC_MLX5 = 1 << 1,
	UD_VERBS = 1 << 2,
	UD_MLX5 = 1 << 3,
	DC_MLX5 = 1 << 4,
	ANY_RDMA = (1 << 5) - 1,
};

static const struct {
	const char *name;
	unsigned int transports;
} transport_names[] = {
	{"all", ANY_RDMA},
	{"ib", ANY_RDMA},
	{"rc", RC_VERBS | RC_MLX5},
	{"rc_v", RC_VERBS},
	{"rc_verbs", RC_VERBS},
	{"rc_x", RC_MLX5},
	{"rc_mlx5", RC_MLX5},
	{"ud", UD_VERBS | UD_MLX5},
	{"ud_v", UD_VERBS},
	{"ud_verbs", UD_VERBS},
	{"ud_x", UD_MLX5},
	{"ud_mlx5", UD_MLX5},
	{"dc", DC_MLX5},
	{"dc_x", DC_MLX5},
	{"dc_mlx5", DC_MLX5},
};

static void take_transports(struct ucx_settings *settings, struct span list)
{
	bool negated = span_skip(&list, "^"), tcp = false;
	unsigned int named = 0;
	struct span name;

	while (span_next(&list, ",", &name)) {
		span_skip(&name, "\\");
		tcp |= span_is(name, "tcp");
		for (size_t i = 0; i < ARRAY_SIZE(transport_names); i++)
			if (span_is(name, transport_names[i].name))
				named |= transport_names[i].transports;
	}
	settings->allows_rdma = negated ? named != ANY_RDMA : named != 0;

	/* One who takes RDMA transports away may count on what is left. */
	settings->asks_for_tcp = negated ? named && !tcp : tcp;
}

static bool ends_with(struct span name, const char *end)
{
	if (name.len < strlen(end))
		return false;
	span_advance(&name, name.len - strlen(end));
	return span_is(name, end);
}

static void take_line(struct ucx_settings *settings, struct span line,
		      bool in_file)
{
	struct span name = span_trim(span_take_until(&line, "=")), value;

	if (!span_skip(&name, "UCX_") || !span_skip(&line, "="))
		return;
	value = span_trim(span_take_until(&line, in_file ? ";" : ""));

	/* Each transport has the RoCE settings under a prefix of its own. */
	if (span_is(name, "TLS"))
		take_transports(settings, value);
	else if (span_is(name, "NET_DEVICES") && in_file)
		settings->file_names_devices = !span_is(value, "all");
	else if (ends_with(name, "ROCE_LOCAL_SUBNET"))
		settings->needs_one_subnet |=
			span_is(value, "y") || span_is(value, "yes") ||
			span_is(value, "on") || span_is(value, "1");
	else if (ends_with(name, "ROCE_REACHABILITY_MODE"))
		settings->needs_one_subnet |= span_is(value, "local_subnet");
	else if (ends_with(name, "ROCE_SUBNET_PREFIX_LEN"))
		settings->has_prefix_length |= !span_is(value, "auto");
}

static void take_file(struct reader *reader, struct ucx_settings *settings,
		      const char *folder)
{
	struct span rest, line;
	struct file_text text;
	char path[PATH_MAX];
	struct stat status;

	snprintf(path, sizeof(path), "%s/ucx.conf", folder);
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return;
	reader_note(reader, file_read(path, CONF_MAX_MIB, &text));
	rest = file_span(text);
	while (span_next(&rest, "\n", &line))
		take_line(settings, line, true);
	free(text.data);
}

struct ucx_settings read_ucx_settings(struct reader *reader)
{
	/* The later ones win. */
	const char *folders[] = {"/etc/ucx", getenv("HOME"),
				 getenv("UCX_CONFIG_DIR"), "."};
	struct ucx_settings settings = {.allows_rdma = true};

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (folders[i])
			take_file(reader, &settings, folders[i]);
	for (char **entry = environ; *entry; entry++)
		take_line(&settings, span_of(*entry), false);
	return settings;
}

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

struct interface *read_tcp_interfaces(struct reader *reader, size_t *count)
{
	struct interface *found = NULL, *added;
	struct ifaddrs *all;

	*count = 0;
	if (getifaddrs(&all)) {
		reader_note(reader, -errno);
		return NULL;
	}
	for (const struct ifaddrs *ifa = all; ifa; ifa = ifa->ifa_next) {
		bool known = false;

		for (size_t i = 0; found && i < *count; i++)
			known |= !strcmp(found[i].name, ifa->ifa_name);
		if (known || !serves_tcp(reader, ifa))
			continue;
		added = READER_PUSH(reader, found, *count);
		if (added)
			span_copy(span_of(ifa->ifa_name), added->name,
				  sizeof(added->name));
	}
	freeifaddrs(all);
	return found;
}
