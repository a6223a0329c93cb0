/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/net/ports.h"
#include "read/pci/function.h"
#include "read/pci/health.h"
#include "read/pci/tree.h"
#include "read/sysfs.h"

/* An idle GPU slows its own link down to this or less. */
#define IDLE_GPU_MTS 5000

/* The first generation's speed, which a DGX Spark shows for a link it lacks. */
#define PCIE_FIRST_MTS 2500

enum link_health link_health(struct pcie_link link, struct pcie_link max,
			     bool leads_to_gpu)
{
	if (!link.mts || (link.mts >= max.mts && link.lanes >= max.lanes))
		return LINK_SOUND;
	return leads_to_gpu && link.mts < max.mts && link.mts <= IDLE_GPU_MTS ?
		       LINK_IDLE :
		       LINK_DEGRADED;
}

static struct pcie_link lesser_end(struct pcie_link own, struct pcie_link port)
{
	if (port.mts && port.mts < own.mts)
		own.mts = port.mts;
	if (port.lanes && port.lanes < own.lanes)
		own.lanes = port.lanes;
	return own;
}

/* A card can be no faster than the port above it. */
static struct pcie_link read_max_link(struct reader *reader)
{
	return lesser_end(function_link(reader, LINK_MAX),
			  function_link(reader, LINK_MAX_ABOVE));
}

static struct uplink read_link_above(struct reader *reader, pci_addr_t bridge)
{
	struct uplink uplink = {.bridge = bridge};

	function_enter(reader, bridge);
	uplink.link = lesser_end(function_link(reader, LINK_CURRENT),
				 function_link(reader, LINK_CURRENT_ABOVE));
	uplink.max_link = read_max_link(reader);
	sysfs_leave(reader);
	return uplink;
}

static bool is_worse(const struct uplink *a, const struct uplink *b,
		     bool is_gpu)
{
	enum link_health of_a = link_health(a->link, a->max_link, is_gpu);
	enum link_health of_b = link_health(b->link, b->max_link, is_gpu);

	return of_a != of_b ? of_a > of_b :
			      pcie_mbps(a->link) < pcie_mbps(b->link);
}

/*
 * A switch is two bridges with no link between them, so every second bridge
 * above a card is the lower end of a link.  The path is read anew, because a
 * topology file may have replaced the one in the model.
 */
static struct uplink read_uplink(struct reader *reader, pci_addr_t addr,
				 bool is_gpu)
{
	struct device device = {.addr = addr};
	struct uplink worst = {0};

	if (addr != PCI_NONE)
		read_path_from_sysfs(reader, &device);

	/* The path begins with the host bridge and a root port. */
	for (size_t depth = device.place.depth; depth >= 4; depth -= 2) {
		struct uplink uplink =
			read_link_above(reader, device.place.path[depth - 2]);

		if (uplink.link.mts &&
		    (!worst.link.mts || is_worse(&uplink, &worst, is_gpu)))
			worst = uplink;
	}
	return worst;
}

static void read_gpu_health(struct reader *reader, struct gpu *gpu)
{
	bool has_link;

	function_enter(reader, gpu->addr);
	gpu->model = function_model(reader);

	/* No GPU for computing is so old: this one is on the CPU's own chip. */
	has_link = function_link(reader, LINK_MAX).mts != PCIE_FIRST_MTS;
	if (has_link) {
		gpu->link = function_link(reader, LINK_CURRENT);
		gpu->max_link = read_max_link(reader);
	}
	sysfs_leave(reader);
	if (has_link)
		gpu->uplink = read_uplink(reader, gpu->addr, true);
}

static void read_nic_health(struct reader *reader, struct nic *nic)
{
	function_enter(reader, nic->physfn);
	nic->max_link = read_max_link(reader);
	sysfs_leave(reader);
	nic->uplink = read_uplink(reader, nic->physfn, false);
	read_port_health(reader, nic);
}

void read_health(struct reader *reader)
{
	struct machine *machine = reader->machine;

	for (size_t i = 0; i < machine->nic_count; i++)
		read_nic_health(reader, &machine->nics[i]);
	for (size_t i = 0; i < machine->gpu_count; i++)
		read_gpu_health(reader, &machine->gpus[i]);
}
