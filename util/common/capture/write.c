/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/capture/capture.h"
#include "common/capture/subnets.h"
#include "common/fatal.h"
#include "common/text.h"
#include "read/net/kinds.h"

static json_t *cpus_json(const struct cpuset *cpus)
{
	char *text = list_of_set(cpus);
	json_t *value = json_string(text);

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

static json_t *model_json(uint32_t model)
{
	return model ? json_sprintf("%04x:%04x", model >> 16,
				    model & UINT16_MAX) :
		       json_null();
}

static json_t *uplink_json(const struct uplink *uplink)
{
	if (!uplink->link.mts)
		return json_null();
	return json_pack("{s:o, s:o, s:o}", "pci", json_of_pci(uplink->bridge),
			 "pcie", link_json(uplink->link), "max_pcie",
			 link_json(uplink->max_link));
}

/* An Ethernet port's GID is made of its address. */
static void add_subnets(json_t *json, const struct nic *nic)
{
	json_t *subnets = json_array();
	struct subnet subnet;

	for (size_t i = 0; i < nic->subnet_count; i++)
		if (subnet_without_host(&nic->subnets[i], &subnet))
			json_array_append_new(
				subnets,
				json_string(subnet_text(&subnet).text));
	json_object_set_new(json, "ip_subnets", subnets);
	json_object_set_new(
		json, "ib_prefix",
		nic->link_layer == LINK_INFINIBAND && nic->gid_prefix ?
			json_sprintf("%016" PRIx64, nic->gid_prefix) :
			json_null());
}

/* A subnet's prefix is an address, so each gets a number instead. */
static int subnet_number(const struct machine *machine, const struct nic *nic)
{
	int number = 0;

	while (machine->nics[number].gid_prefix != nic->gid_prefix)
		number++;
	return nic->gid_prefix ? number : UNKNOWN;
}

static json_t *nic_json(const struct machine *machine, const struct nic *nic)
{
	return json_pack(
		"{s:o, s:i, s:b, s:b, s:b, s:s, s:o, s:I, s:I, s:o, s:o, s:o, "
		"s:o, s:o, s:o, s:I, s:o, s:o, s:s, s:b, s:b, s:s, s:o}",
		"name", json_of_name(nic->name), "port", nic->port, "up",
		nic->up, "withheld", nic->inaccessible, "excluded",
		nic->excluded, "link_layer", link_layer_names[nic->link_layer],
		"subnet", json_of_id(subnet_number(machine, nic)), "rate_mbps",
		(json_int_t) nic->rate_mbps, "override_mbps",
		(json_int_t) nic->override_mbps, "pci", json_of_pci(nic->addr),
		"physfn", json_of_pci(nic->physfn), "pcie",
		link_json(nic->link), "max_pcie", link_json(nic->max_link),
		"interfaces", json_of_interfaces(nic), "bond",
		json_of_bond(&nic->bond), "interface_mbps",
		(json_int_t) nic->interface_mbps, "model",
		model_json(nic->model), "data_direct",
		json_of_pci(nic->data_direct), "address",
		capture_addresses[nic->address], "default_route",
		nic->default_route, "shares_subnet", nic->shares_subnet,
		"named", capture_namings[nic->network_named], "uplink",
		uplink_json(&nic->uplink));
}

static json_t *gpu_json(const struct gpu *gpu)
{
	return json_pack(
		"{s:o, s:b, s:s, s:o, s:o, s:o, s:o}", "pci",
		json_of_pci(gpu->addr), "withheld", gpu->inaccessible, "vendor",
		gpu_vendor_names[gpu->vendor], "pcie", link_json(gpu->link),
		"max_pcie", link_json(gpu->max_link), "model",
		model_json(gpu->model), "uplink", uplink_json(&gpu->uplink));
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

static json_t *process_json(const struct process *process)
{
	json_t *gpus = json_array();

	for (size_t i = 0; i < process->gpu_count; i++)
		json_array_append_new(gpus, json_of_pci(process->gpus[i]));
	return json_pack("{s:o, s:s, s:o, s:o}", "gpus", gpus, "numbering",
			 capture_numberings[process->numbering], "cpus",
			 cpus_json(&process->binding), "local_rank",
			 json_of_id(process->local_rank));
}

static json_t *machine_json(const struct machine *machine,
			    const struct process *process, bool with_subnets)
{
	json_t *nics = json_array(), *gpus = json_array();
	json_t *places = json_array(), *numas = json_array();

	for (size_t i = 0; i < machine->nic_count; i++)
		json_array_append_new(nics,
				      nic_json(machine, &machine->nics[i]));
	for (size_t i = 0; with_subnets && i < machine->nic_count; i++)
		add_subnets(json_array_get(nics, i), &machine->nics[i]);
	for (size_t i = 0; i < machine->gpu_count; i++)
		json_array_append_new(gpus, gpu_json(&machine->gpus[i]));
	for (size_t i = 0; i < machine->device_count; i++)
		if (machine->devices[i].located)
			json_array_append_new(places,
					      place_json(&machine->devices[i]));
	for (size_t i = 0; i < machine->numa_count; i++)
		json_array_append_new(
			numas,
			json_pack("{s:i, s:o, s:o}", "id", machine->numas[i].id,
				  "package",
				  json_of_id(machine->numas[i].package), "cpus",
				  cpus_json(&machine->numas[i].cpus)));

	return json_pack("{s:s, s:i, s:s, s:o, s:o, s:o, s:b, s:o, s:o}",
			 "format", CAPTURE_FORMAT, "version", CAPTURE_VERSION,
			 "provider", nic_kind_find(machine->provider)->provider,
			 "nics", nics, "gpus", gpus, "places", places,
			 "placed_by_file", machine->placed_by_file,
			 "numa_nodes", numas, "process", process_json(process));
}

char *capture_text(const struct machine *machine, const struct process *process,
		   bool with_subnets)
{
	json_t *json =
		need_memory(machine_json(machine, process, with_subnets));
	char *text = need_memory(json_dumps(json, JSON_INDENT(2)));

	json_decref(json);
	return text;
}
