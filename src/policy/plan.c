/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "policy/steps.h"

const struct nic_ranking *plan_ranking_of(const struct plan *plan,
					  pci_addr_t gpu)
{
	const struct machine *machine = plan->input.machine;
	const struct gpu *found = machine_gpu(machine, gpu);

	return found ? &plan->rankings[found - machine->gpus] : NULL;
}

bool candidate_is_assignable(const struct nic_candidate *candidate)
{
	return candidate->drop_reason < DROP_OTHER_ADDRESS;
}

bool candidate_is_on_network(const struct nic_candidate *candidate)
{
	return candidate->drop_reason <= DROP_UNASSIGNED;
}

const struct nic_verdict *plan_verdict_on(const struct plan *plan,
					  const struct nic *nic)
{
	return &plan->verdicts[nic - plan->input.machine->nics];
}

size_t ranking_count_kept(const struct plan *plan,
			  const struct nic_ranking *ranking, size_t limit)
{
	size_t kept = 0;

	if (limit == LIMIT_ASSIGNED || !ranking->assigned_count)
		return ranking->assigned_count;
	while (kept < plan->input.machine->nic_count && kept < limit &&
	       candidate_is_on_network(&ranking->candidates[kept]))
		kept++;
	return kept;
}

static enum drop_reason standing_of(const struct nic *nic,
				    enum address_kind address)
{
	if (!nic_is_usable(nic))
		return DROP_UNUSABLE;
	if (address && nic->address && nic->address != address)
		return DROP_OTHER_ADDRESS;
	return nic->not_in_provider ? DROP_NOT_IN_PROVIDER : DROP_NONE;
}

static int start_rankings(struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	const struct device **devices;

	if (!ARRAY_NEW(devices, machine->nic_count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < machine->nic_count; i++)
		devices[i] = device_of_nic(machine, &machine->nics[i]);

	for (size_t n = 0; n < plan->count; n++) {
		struct nic_ranking *ranking = &plan->rankings[n];
		const struct device *from;

		ranking->addr = n < machine->gpu_count ? machine->gpus[n].addr :
							 plan->target.addr;
		from = machine_device(machine, ranking->addr);
		if (!ARRAY_NEW(ranking->candidates, machine->nic_count)) {
			free(devices);
			return -FI_ENOMEM;
		}
		for (size_t i = 0; i < machine->nic_count; i++) {
			const struct nic *nic = &machine->nics[i];

			ranking->candidates[i] = (struct nic_candidate){
				.nic = nic,
				.drop_reason =
					standing_of(nic, plan->input.address),
				.distance =
					ranking->addr == PCI_NONE ?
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
		    DROP_NONE)
			return true;
	return false;
}

static void flag_handed_out(struct plan *plan)
{
	const struct machine *machine = plan->input.machine;

	for (size_t n = 0; n < plan->count; n++) {
		const struct nic_ranking *ranking = &plan->rankings[n];

		if (!ranking->assigned_count || ranking->in_other_pod)
			continue;

		/* Without GPUs, the other ranks' rankings are not in the plan.
		 */
		for (size_t i = 0; i < machine->nic_count; i++) {
			const struct nic_candidate *candidate =
				&ranking->candidates[i];

			plan->verdicts[candidate->nic - machine->nics]
				.handed_out |=
				machine->gpu_count ?
					candidate->assigned_place > 0 :
					candidate->drop_reason == DROP_NONE;
		}
	}
}

static bool lost_a_report(const struct plan *plan)
{
	bool lost = plan->reports.incomplete;

	for (size_t i = 0; i < plan->count; i++)
		lost |= plan->rankings[i].reports.incomplete;
	return lost;
}

int plan_make(struct plan *plan, struct plan_input input)
{
	const struct machine *machine = input.machine;
	int ret;

	*plan = (struct plan){.input = input};
	if (!ARRAY_NEW(plan->rankings, machine->gpu_count + 1) ||
	    !ARRAY_NEW(plan->verdicts, machine->nic_count))
		return -FI_ENOMEM;
	plan->count = machine->gpu_count;
	if (input.target) {
		plan->target = *input.target;
		plan->input.target = NULL;
		plan->chosen = plan_ranking_of(plan, plan->target.addr);
		if (!plan->chosen)
			plan->chosen = &plan->rankings[plan->count++];
	}

	ret = start_rankings(plan);
	if (ret)
		return ret;
	if (has_candidate(plan))
		ret = input.policy == POLICY_MANUAL ? manual_plan(plan) :
						      auto_plan(plan);
	else if (machine->nic_count)
		report_add(&plan->reports, REPORT_NO_USABLE_NIC,
			   "see ibstat and /dev/infiniband",
			   "every NIC is down, excluded or withheld from this "
			   "process");
	else
		report_no_rdma_device(&plan->reports, machine->provider);
	flag_handed_out(plan);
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
		free(plan->rankings[i].candidates);
		reports_free(&plan->rankings[i].reports);
	}
	free(plan->rankings);
	free(plan->verdicts);
	reports_free(&plan->reports);
	*plan = (struct plan){0};
}
