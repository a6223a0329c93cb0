/* SPDX-License-Identifier: BSD-2-Clause */
/* capture: the node, less whatever would identify the machine. */
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "capture.h"
#include "commands.h"
#include "text.h"

static json_t *cpus_json(const struct cpuset *cpus)
{
	char *text = NULL;
	size_t size;
	FILE *out = need_memory(open_memstream(&text, &size));
	json_t *value;

	for (unsigned int first = cpuset_next(cpus, 0), last;
	     first < CPUSET_MAX; first = cpuset_next(cpus, last + 1)) {
		for (last = first; cpuset_has(cpus, last + 1);)
			last++;
		fprintf(out, "%s%u", ftell(out) ? "," : "", first);
		if (last > first)
			fprintf(out, "-%u", last);
	}
	fclose(out);
	value = json_string(text);
	free(text);
	return value;
}

static json_t *link_json(struct pcie_link link)
{
	char text[48];

	snprintf(text, sizeof(text), "%sx%u", decimal_text(link.mts).text,
		 link.lanes);
	return link.mts ? json_string(text) : json_null();
}

/* A subnet's prefix is an address, so each gets a number instead. */
static int subnet_number(const struct node *node, const struct nic *nic)
{
	int number = 0;

	while (node->nics[number].subnet != nic->subnet)
		number++;
	return nic->subnet ? number : UNKNOWN;
}

static json_t *nic_json(const struct node *node, const struct nic *nic)
{
	return json_pack(
		"{s:o, s:i, s:b, s:b, s:b, s:s, s:o, s:I, s:I, s:o, s:o, s:o, "
		"s:o, s:o, s:o}",
		"name", json_of_name(nic->name), "port", nic->port, "up",
		nic->up, "withheld", nic->withheld, "excluded", nic->excluded,
		"link_layer", link_layer_names[nic->link_layer], "subnet",
		json_of_id(subnet_number(node, nic)), "rate_mbps",
		(json_int_t) nic->rate_mbps, "override_mbps",
		(json_int_t) nic->override_mbps, "pci", json_of_pci(nic->addr),
		"physfn", json_of_pci(nic->physfn), "pcie",
		link_json(nic->link), "max_pcie", link_json(nic->max_link),
		"interfaces", json_of_netdevs(nic), "bond",
		json_of_bond(&nic->bond));
}

static json_t *gpu_json(const struct gpu *gpu)
{
	return json_pack("{s:o, s:s, s:o, s:o}", "pci", json_of_pci(gpu->addr),
			 "vendor", gpu_vendor_names[gpu->vendor], "pcie",
			 link_json(gpu->link), "max_pcie",
			 link_json(gpu->max_link));
}

static json_t *path_json(const struct place *place)
{
	char path[PLACE_MAX_DEPTH * sizeof(struct pci_text)] = "";
	size_t len = 0;

	for (size_t i = 0; i < place->depth; i++)
		len += (size_t) snprintf(path + len, sizeof(path) - len, "%s%s",
					 i ? "/" : "",
					 pci_text(place->path[i]).text);
	return json_of_name(path);
}

static json_t *place_json(const struct device *device)
{
	return json_pack("{s:o, s:o, s:o, s:o, s:o}", "pci",
			 json_of_pci(device->addr), "numa",
			 json_of_id(device->place.numa), "package",
			 json_of_id(device->place.package), "path",
			 path_json(&device->place), "live_path",
			 path_json(&device->live));
}

static json_t *process_json(const struct node *node)
{
	json_t *gpus = json_array();

	for (size_t i = 0; i < node->numbering.count; i++)
		json_array_append_new(gpus,
				      json_of_pci(node->numbering.gpus[i]));
	return json_pack("{s:o, s:s, s:o, s:o}", "gpus", gpus, "numbering",
			 capture_doubts[node->numbering.doubt], "cpus",
			 cpus_json(&node->binding), "local_rank",
			 json_of_id(node->local_rank));
}

static json_t *node_json(const struct node *node)
{
	json_t *nics = json_array(), *gpus = json_array();
	json_t *places = json_array(), *numas = json_array();

	for (size_t i = 0; i < node->nic_count; i++)
		json_array_append_new(nics, nic_json(node, &node->nics[i]));
	for (size_t i = 0; i < node->gpu_count; i++)
		json_array_append_new(gpus, gpu_json(&node->gpus[i]));
	for (size_t i = 0; i < node->device_count; i++)
		if (node->devices[i].located)
			json_array_append_new(places,
					      place_json(&node->devices[i]));
	for (size_t i = 0; i < node->numa_count; i++)
		json_array_append_new(
			numas,
			json_pack("{s:i, s:o, s:o}", "id", node->numas[i].id,
				  "package", json_of_id(node->numas[i].package),
				  "cpus", cpus_json(&node->numas[i].cpus)));

	return json_pack("{s:s, s:i, s:o, s:o, s:o, s:b, s:o, s:o}", "format",
			 CAPTURE_FORMAT, "version", CAPTURE_VERSION, "nics",
			 nics, "gpus", gpus, "places", places, "placed_by_file",
			 node->placed_by_file, "numa_nodes", numas, "process",
			 process_json(node));
}

int run_capture(struct inquiry *inquiry)
{
	const char *path = inquiry->options.operand;
	struct context *context = &inquiry->context;
	struct target target;
	FILE *out;

	inquiry_need_node(inquiry);
	if (unless_out_of_memory(context_prepare(context, policy_find("auto"))))
		return EXIT_FAILURE;

	/* A target that is no GPU has its place read only on request. */
	if (context->settings.values[SETTING_DEVICE])
		unless_out_of_memory(context_resolve(context, NULL, &target));

	out = strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
	if (out)
		json_print(node_json(&context->node), out);
	if (!out || (out != stdout && (ferror(out) | fclose(out)))) {
		warn("cannot write %s", printable(path).text);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
