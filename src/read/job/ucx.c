/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/conf.h"
#include "read/sysfs.h"
#include "read/job/ucx.h"

static bool name_matches(const char *pattern, struct span name)
{
	char text[128];

	span_copy(name, text, sizeof(text));
	return !fnmatch(pattern, text, 0);
}

/*
 * Only UCX knows its names for CPUs, so a conditional line may or may not
 * apply.  It can set a value, but it cannot clear one with "all".
 */
static void read_file(struct reader *reader, struct stack_setting *setting,
		      const char *variable, struct span folder,
		      enum stack_origin origin)
{
	struct stack_setting found = {.origin = origin};
	struct file_text text;
	struct span rest, line;

	snprintf(found.file, sizeof(found.file), "%.*s/ucx.conf",
		 (int) folder.len, folder.text);
	reader_note(reader, conf_read(found.file, &text));
	rest = file_span(text);
	while (span_next(&rest, "\n", &line)) {
		struct span name = span_trim(span_take_until(&line, "=:"));

		if (span_skip(&name, "[")) {
			found.conditional = false;
		} else if (span_is(name, "CPU vendor") ||
			   span_is(name, "CPU model") ||
			   span_is(name, "Product name")) {
			found.conditional = true;
		} else if (line.len && name_matches(variable, name)) {
			span_advance(&line, 1);
			span_copy(span_trim(span_take_until(&line, ";")),
				  found.value, sizeof(found.value));
			if (strcmp(found.value, "all") != 0)
				*setting = found;
			else if (!found.conditional)
				*setting = (struct stack_setting){0};
		}
	}
	free(text.data);
}

/* A module or a conda environment shows UCX's prefix by its bin or its lib. */
static void read_prefix(struct reader *reader, struct stack_setting *setting,
			const char *variable, struct span path)
{
	struct stack_setting found = {0};
	struct span folder;

	while (!found.origin && span_next(&path, ":", &folder)) {
		char etc[PATH_MAX];

		snprintf(etc, sizeof(etc), "%.*s/../etc/ucx", (int) folder.len,
			 folder.text);
		read_file(reader, &found, variable, span_of(etc),
			  STACK_SYSTEM_FILE);
	}
	if (found.origin)
		*setting = found;
}

/* Of these places, a later one wins. */
struct stack_setting read_ucx_setting(struct reader *reader,
				      const char *variable)
{
	const char *folders[] = {getenv("HOME"), getenv("UCX_CONFIG_DIR"), "."};
	struct stack_setting setting = {0};

	read_file(reader, &setting, variable, span_of("/etc/ucx"),
		  STACK_SYSTEM_FILE);
	read_prefix(reader, &setting, variable, span_of(getenv("PATH")));
	read_prefix(reader, &setting, variable,
		    span_of(getenv("LD_LIBRARY_PATH")));
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (folders[i])
			read_file(reader, &setting, variable,
				  span_of(folders[i]), STACK_USER_FILE);

	for (char **entry = environ; *entry; entry++) {
		struct span text = span_of(*entry);

		if (name_matches(variable, span_take_until(&text, "=")) &&
		    span_skip(&text, "=")) {
			setting = (struct stack_setting){
				.origin = STACK_ENVIRONMENT};
			span_copy(text, setting.value, sizeof(setting.value));
		}
	}
	return setting;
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
