/* SPDX-License-Identifier: BSD-2-Clause */
/* check --prometheus: the text format that node_exporter collects. */
#include "check/check.h"

#define SPEED_METRIC "nicaff_nic_speed_bytes_per_second"
#define BYTES_PER_MEGABIT (BITS_PER_MEGABIT / 8)

static void print_header(const char *metric, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s gauge\n", metric, help, metric);
}

/* Leaves the braces open for more labels. */
static void start_sample(const char *metric, const struct nic *nic)
{
	printf("%s{nic=\"", metric);
	print_escaped(nic->name, "&");
	putchar('"');
}

/* A series must be unique, so findings of one id are counted. */
static void print_counts(const char *metric, const char *help,
			 const json_t *list)
{
	json_t *counts = json_object(), *count;
	const char *id;

	for (size_t i = 0; i < json_array_size(list); i++)
		json_count(counts, json_text(json_array_get(list, i), "id"));
	print_header(metric, help);
	json_object_foreach(counts, id, count)
		printf("%s{id=\"%s\"} %lld\n", metric, id,
		       json_integer_value(count));
	json_decref(counts);
}

static void print_nics(const struct choices *choices)
{
	print_header("nicaff_nic_info",
		     "Each NIC's address, link layer and state.");
	for_each_nic(nic, choices) {
		start_sample("nicaff_nic_info", nic);
		printf(",pci=\"%s\",link_layer=\"%s\",state=\"%s\"} 1\n",
		       nic->addr == PCI_NONE ? "" : pci_text(nic->addr).text,
		       link_layer_names[nic->link_layer], nic_state(nic));
	}
	print_header("nicaff_nic_up", "Whether the NIC's port is active.");
	for_each_nic(nic, choices) {
		start_sample("nicaff_nic_up", nic);
		printf("} %d\n", nic->up);
	}

	/* A port without a link gives a rate that means nothing. */
	print_header(SPEED_METRIC, "The NIC's link speed.");
	for_each_nic(nic, choices) {
		if (nic->up && !nic_mbps(nic))
			continue;
		start_sample(SPEED_METRIC, nic);
		printf("} %" PRIu64 "\n",
		       nic->up ? nic_mbps(nic) * BYTES_PER_MEGABIT : 0);
	}
	print_header("nicaff_nic_gpu_info", "The GPUs that own each NIC.");
	for_each_nic(nic, choices) {
		for_each_row(row, choices) {
			if (!row->gpu || !choice_has(row, nic))
				continue;
			start_sample("nicaff_nic_gpu_info", nic);
			printf(",gpu=\"%s\"} 1\n",
			       pci_text(row->gpu->addr).text);
		}
	}
}

void print_metrics(const struct audit *audit)
{
	const json_t *faults = audit->findings[SEVERITY_FAULT];

	print_header("nicaff_healthy", "Whether check found no fault.");
	printf("nicaff_healthy %d\n", !json_array_size(faults));
	print_counts("nicaff_findings", "The node's faults, by id.", faults);
	print_counts("nicaff_notes",
		     "What is worth knowing but no fault, by id.",
		     audit->findings[SEVERITY_NOTE]);
	if (audit->choices.machine)
		print_nics(&audit->choices);
}
