/* SPDX-License-Identifier: BSD-2-Clause */
#include "base/array.h"
#include "model/distance.h"

/* Two unknowns are not neighbours. */
static bool same(int a, int b)
{
	return a != UNKNOWN && a == b;
}

static bool differ(int a, int b)
{
	return a != UNKNOWN && b != UNKNOWN && a != b;
}

static struct distance between(const struct place *from, const struct place *to)
{
	size_t shared = 0;

	while (shared < from->depth && shared < to->depth &&
	       from->path[shared] == to->path[shared])
		shared++;
	if (shared > 1)
		return (struct distance){
			DISTANCE_SWITCH,
			(unsigned int) (from->depth - shared + 1)};

	/* A VM may hang every socket's devices on one root bus. */
	if (shared && !differ(from->numa, to->numa))
		return (struct distance){
			.kind = pci_is_host_bridge(from->path[0]) ?
					DISTANCE_HOST_BRIDGE :
					DISTANCE_NUMA};
	if (same(from->numa, to->numa))
		return (struct distance){.kind = DISTANCE_NUMA};
	if (same(from->package, to->package))
		return (struct distance){.kind = DISTANCE_PACKAGE};
	return (struct distance){.kind = DISTANCE_SYSTEM};
}

/* A file knows of no switch between a device that it lists and one it omits. */
static bool share_live_switch(const struct device *from,
			      const struct device *to,
			      struct distance *distance)
{
	if (!from->live.depth == !to->live.depth)
		return false;
	*distance = from->live.depth ? between(&from->live, &to->place) :
				       between(&from->place, &to->live);
	return distance->kind == DISTANCE_SWITCH;
}

const struct device *device_of_nic(const struct machine *machine,
				   const struct nic *nic)
{
	return machine_device(machine, nic->data_direct != PCI_NONE ?
					       nic->data_direct :
					       nic->addr);
}

struct distance distance_between(const struct machine *machine,
				 const struct device *from,
				 const struct device *to)
{
	struct distance live;

	if (!(machine->parts & PART_PLACES))
		return (struct distance){.kind = DISTANCE_UNKNOWN};
	if (!from || !to || !from->located || !to->located)
		return (struct distance){.kind = DISTANCE_SYSTEM};
	if (from == to)
		return (struct distance){.kind = DISTANCE_SWITCH};
	if (share_live_switch(from, to, &live))
		return live;
	return between(&from->place, &to->place);
}

struct distance distance_from_cpus(const struct machine *machine,
				   const struct cpuset *cpus,
				   const struct nic *nic)
{
	const struct place *place = machine_place(machine, nic->addr);
	enum distance_kind kind = DISTANCE_SYSTEM;
	size_t touched = 0;

	if (!(machine->parts & PART_PLACES))
		return (struct distance){.kind = DISTANCE_UNKNOWN};

	for (size_t i = 0; i < machine->numa_count; i++) {
		const struct numa_node *numa = &machine->numas[i];

		if (!cpuset_intersects(&numa->cpus, cpus))
			continue;
		touched++;
		if (same(numa->id, place->numa))
			kind = DISTANCE_NUMA;
		else if (kind != DISTANCE_NUMA &&
			 same(numa->package, place->package))
			kind = DISTANCE_PACKAGE;
	}

	/* What runs on every NUMA node is equally near to all NICs. */
	if (touched == machine->numa_count)
		kind = touched == 1 ? DISTANCE_NUMA : DISTANCE_SYSTEM;
	return (struct distance){.kind = kind};
}

int distance_compare(struct distance a, struct distance b)
{
	if (a.kind != b.kind)
		return COMPARE(a.kind, b.kind);
	return COMPARE(a.steps, b.steps);
}

bool process_is_bound_elsewhere(const struct machine *machine,
				const struct process *process, int package)
{
	bool elsewhere = false;

	for (size_t i = 0; i < machine->numa_count; i++) {
		if (!cpuset_intersects(&machine->numas[i].cpus,
				       &process->binding))
			continue;
		if (!differ(machine->numas[i].package, package))
			return false;
		elsewhere = true;
	}
	return elsewhere;
}

bool process_is_bound_away_from(const struct machine *machine,
				const struct process *process,
				pci_addr_t device)
{
	return process_is_bound_elsewhere(
		machine, process, machine_place(machine, device)->package);
}

bool process_may_use_no_gpu(const struct machine *machine,
			    const struct process *process, pci_addr_t gpu)
{
	bool was_given_one = process->gpu_count == 1 && machine->gpu_count > 1;

	return !was_given_one && !process->has_gpu_runtime &&
	       process_is_bound_away_from(machine, process, gpu);
}
