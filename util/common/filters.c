/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/filters.h"
#include "common/libfabric.h"

static bool is_filter(struct span variable)
{
	for (size_t i = 0; i < NIC_KIND_COUNT; i++)
		if (span_skip(&variable, nic_kinds[i].prefix))
			return span_is(variable, "IFACE") ||
			       span_is(variable, "DEVICE_NAME");
	return false;
}

static bool filter_is_set(void)
{
	for (char **each = environ; *each; each++) {
		struct span rest = span_of(*each);

		if (is_filter(span_take_until(&rest, "=")))
			return true;
	}
	return libfabric_conf_names(is_filter);
}

/* For a child: the plugin must neither cut this list short, nor speak. */
static void mark_by_stock_list(struct machine *machine)
{
	const struct libfabric *libfabric;
	struct fi_info *hints, *list;

	setenv(setting_variable(machine->provider, SETTING_POLICY).text, "none",
	       1);
	libfabric = freopen("/dev/null", "w", stderr) ? libfabric_open() : NULL;
	hints = libfabric ? libfabric->fi_dupinfo(NULL) : NULL;
	if (!hints)
		return;
	hints->mode = hints->domain_attr->mode = ~0ULL;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY |
				      FI_MR_ENDPOINT;
	hints->fabric_attr->prov_name = strdup(
		sentence("%s;^ofi_rxm;^ofi_rxd", machine->provider).text);
	if (!libfabric->fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints,
				   &list))
		info_mark_not_in_provider(list, machine);
}

void mark_filtered_nics(struct reader *reader, void *unused)
{
	struct machine *machine = reader->machine;
	size_t size = machine->nic_count * sizeof(bool);
	bool *hidden;
	pid_t child;

	(void) unused;
	if (!size || !filter_is_set())
		return;
	hidden = mmap(NULL, size, PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	child = hidden == MAP_FAILED ? -1 : fork();
	if (child < 0) {
		reader_note(reader, -ENOMEM);
		return;
	}
	if (!child) {
		mark_by_stock_list(machine);
		for (size_t i = 0; i < machine->nic_count; i++)
			hidden[i] = machine->nics[i].not_in_provider;
		_exit(EXIT_SUCCESS);
	}
	waitpid(child, NULL, 0);
	for (size_t i = 0; i < machine->nic_count; i++)
		machine->nics[i].not_in_provider = hidden[i];
	munmap(hidden, size);
}
