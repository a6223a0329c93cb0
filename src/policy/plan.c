/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/policy.h"

const struct order *plan_order_of(const struct plan *plan, pci_addr_t gpu)
{
	const struct machine *machine = plan->input.machine;
	const struct gpu *found = machine_gpu(machine, gpu);

	return found ? &plan->orders[found - machine->gpus] : NULL;
}

bool rank_is_assignable(const struct rank *rank)
{
	return rank->standing < STANDING_OTHER_ADDRESS;
}

size_t order_kept(const struct plan *plan, const struct order *order,
		  size_t limit)
{
	size_t kept = 0;

	if (limit == LIMIT_OWN || !order->own)
		return order->own;
	while (kept < plan->input.machine->nic_count && kept < limit &&
	       rank_is_assignable(&order->ranks[kept]) &&
	       order->ranks[kept].standing != STANDING_NOT_NAMED)
		kept++;
	return kept;
}

static enum standing standing_of(const struct nic *nic,
				 enum address_kind address)
{
	if (!nic_is_usable(nic))
		return STANDING_UNUSABLE;
	if (address && nic->address && nic->address != address)
		return STANDING_OTHER_ADDRESS;
	return nic->unoffered ? STANDING_UNOFFERED : STANDING_CANDIDATE;
}

static int start_orders(struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	const struct device **devices;

	if (!ARRAY_NEW(devices, machine->nic_count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < machine->nic_count; i++)
		devices[i] = device_of_nic(machine, &machine->nics[i]);

	for (size_t n = 0; n < plan->count; n++) {
		struct order *order = &plan->orders[n];
		const struct device *from;

		order->addr = n < machine->gpu_count ? machine->gpus[n].addr :
						       plan->target.addr;
		from = machine_device(machine, order->addr);
		if (!ARRAY_NEW(order->ranks, machine->nic_count)) {
			free(devices);
			return -FI_ENOMEM;
		}
		for (size_t i = 0; i < machine->nic_count; i++) {
			const struct nic *nic = &machine->nics[i];

			order->ranks[i] = (struct rank){
				.nic = nic,
				.standing =
					standing_of(nic, plan->input.address),
				.distance =
					order->addr == PCI_NONE ?
						distance_from_cpus(
							machine,
							&plan->input.process
								 ->binding,
							nic) :
						distance_between(machine, from,
								 devices[i]),
			};
		}
	}
	free(devices);
	return 0;
}

static bool has_candidate(const struct plan *plan)
{
	const struct machine *machine = plan->input.machine;

	for (size_t i = 0; i < machine->nic_count; i++)
		if (standing_of(&machine->nics[i], plan->input.address) ==
		    STANDING_CANDIDATE)
			return true;
	return false;
}

static bool lost_a_report(const struct plan *plan)
{
	bool lost = plan->reports.incomplete;

	for (size_t i = 0; i < plan->count; i++)
		lost |= plan->orders[i].reports.incomplete;
	return lost;
}

int plan_make(struct plan *plan, struct plan_input input)
{
	const struct machine *machine = input.machine;
	int ret;

	*plan = (struct plan){.input = input};
	if (!ARRAY_NEW(plan->orders, machine->gpu_count + 1))
		return -FI_ENOMEM;
	plan->count = machine->gpu_count;
	if (input.target) {
		plan->target = *input.target;
		plan->input.target = NULL;
		plan->chosen = plan_order_of(plan, plan->target.addr);
		if (!plan->chosen)
			plan->chosen = &plan->orders[plan->count++];
	}

	ret = start_orders(plan);
	if (ret)
		return ret;
	if (has_candidate(plan))
		ret = input.policy->plan(plan);
	else if (machine->nic_count)
		report_add(&plan->reports, REPORT_NO_USABLE_NIC, "see ibstat",
			   "every NIC is down, excluded or withheld from this "
			   "process");
	else
		report_no_rdma_device(&plan->reports, machine->provider);
	return lost_a_report(plan) ? -FI_ENOMEM : ret;
}

void report_no_rdma_device(struct reports *reports, const char *provider)
{
	report_add(reports, REPORT_NO_RDMA_DEVICE, "load the NICs' driver",
		   "there is no RDMA device for %s in sysfs",
		   provider ? provider : "verbs");
}

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->count; i++) {
		free(plan->orders[i].ranks);
		reports_free(&plan->orders[i].reports);
	}
	free(plan->orders);
	reports_free(&plan->reports);
	*plan = (struct plan){0};
}
