/* SPDX-License-Identifier: BSD-2-Clause */
/* check --prometheus: the text format that node_exporter collects. */
#include <inttypes.h>
#include <string.h>

#include "check/check.h"

#define BYTES_PER_MEGABIT (BITS_PER_MEGABIT / 8)

static void print_header(const char *metric, const char *help)
{
	printf("# HELP %s %s\n# TYPE %s gauge\n", metric, help, metric);
}

/* Leaves the braces open for more labels. */
static void start_sample(const char *metric, const struct nic *nic)
{
	struct printable name = printable(nic->name);

	printf("%s{nic=\"", metric);
	for (const char *c = name.text; *c; c++) {
		if (*c == '"' || *c == '\\')
			putchar('\\');
		putchar(*c);
	}
	putchar('"');
}

/* A series must be unique, so findings of one id are counted. */
static void print_counts(const char *metric, const char *help,
			 const json_t *list)
{
	json_t *counts = need_memory(json_object()), *count;
	const char *id;

	for (size_t i = 0; i < json_array_size(list); i++) {
		id = json_text(json_array_get(list, i), "id");
		json_object_set_new(
			counts, id,
			json_integer(json_integer_value(
					     json_object_get(counts, id)) +
				     1));
	}
	print_header(metric, help);
	json_object_foreach(counts, id, count) {
		printf("%s{id=\"%s\"} %" JSON_INTEGER_FORMAT "\n", metric, id,
		       json_integer_value(count));
	}
	json_decref(counts);
}

static void print_info(const char *metric, const struct choices *choices,
		       const struct nic *nic)
{
	(void) choices;
	start_sample(metric, nic);
	printf(",pci=\"%s\",link_layer=\"%s\",state=\"%s\"} 1\n",
	       nic->addr == PCI_NONE ? "" : pci_text(nic->addr).text,
	       link_layer_names[nic->link_layer], nic_state(nic));
}

static void print_up(const char *metric, const struct choices *choices,
		     const struct nic *nic)
{
	(void) choices;
	start_sample(metric, nic);
	printf("} %d\n", nic->up);
}

/* A port without a link gives a rate that means nothing. */
static void print_speed(const char *metric, const struct choices *choices,
			const struct nic *nic)
{
	(void) choices;
	if (nic->up && !nic_mbps(nic))
		return;
	start_sample(metric, nic);
	printf("} %" PRIu64 "\n",
	       nic->up ? nic_mbps(nic) * BYTES_PER_MEGABIT : 0);
}

static void print_gpus(const char *metric, const struct choices *choices,
		       const struct nic *nic)
{
	for (const struct choice *row = choices->rows;
	     row < choices->rows + choices->count; row++) {
		if (!row->gpu || !row->assigned_count ||
		    !choice_candidate(choices, row, nic)->assigned_place)
			continue;
		start_sample(metric, nic);
		printf(",gpu=\"%s\"} 1\n", pci_text(row->gpu->addr).text);
	}
}

static const struct {
	const char *name, *help;
	void (*print)(const char *metric, const struct choices *choices,
		      const struct nic *nic);
} nic_metrics[] = {
	{"nicaff_nic_info", "Each NIC's address, link layer and state.",
	 print_info},
	{"nicaff_nic_up", "Whether the NIC's port is active.", print_up},
	{"nicaff_nic_speed_bytes_per_second", "The NIC's link speed.",
	 print_speed},
	{"nicaff_nic_gpu_info", "The GPUs that own each NIC.", print_gpus},
};

void print_metrics(const struct audit *audit)
{
	const struct choices *choices = &audit->choices;
	const json_t *faults = audit->findings[SEVERITY_FAULT];

	print_header("nicaff_healthy", "Whether check found no fault.");
	printf("nicaff_healthy %d\n", !json_array_size(faults));
	print_counts("nicaff_findings", "The node's faults, by id.", faults);
	print_counts("nicaff_notes",
		     "What is worth knowing but no fault, by id.",
		     audit->findings[SEVERITY_NOTE]);

	for (size_t m = 0; choices->machine && m < ARRAY_SIZE(nic_metrics);
	     m++) {
		print_header(nic_metrics[m].name, nic_metrics[m].help);
		for (size_t i = 0; i < choices->machine->nic_count; i++)
			nic_metrics[m].print(nic_metrics[m].name, choices,
					     choices->nics[i]);
	}
}
