/* SPDX-License-Identifier: BSD-2-Clause */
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
static void mark_by_stock_list(void *arg, void *answer)
{
	struct machine *machine = arg;
	bool *hidden = answer;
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
	for (size_t i = 0; i < machine->nic_count; i++)
		hidden[i] = machine->nics[i].not_in_provider;
}

void mark_filtered_nics(struct reader *reader, void *unused)
{
	struct machine *machine = reader->machine;
	const bool *hidden;

	(void) unused;
	if (!machine->nic_count || !filter_is_set())
		return;
	hidden = ask_child(mark_by_stock_list, machine, machine->nic_count, 0);
	if (!hidden)
		warnx("cannot ask libfabric which NICs it leaves out");
	for (size_t i = 0; hidden && i < machine->nic_count; i++)
		machine->nics[i].not_in_provider = hidden[i];
}
