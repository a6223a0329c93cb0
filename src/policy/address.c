/* SPDX-License-Identifier: BSD-2-Clause */
/* One address format for all of a job's ranks. */
#include <rdma/fi_errno.h>

#include "policy/steps.h"

#define NAMES_SIZE 200

static bool lacks(const struct nic *nic, enum address_kind address)
{
	return nic->address && nic->address != address;
}

static void report_lacking(struct plan *narrowed, const struct plan *plan,
			   size_t count)
{
	const struct machine *machine = narrowed->input.machine;
	char names[NAMES_SIZE + 2 * NIC_NAME_SIZE] = "";
	size_t named = 0;

	for (size_t i = 0; i < machine->nic_count && !names[NAMES_SIZE]; i++)
		if (plan->verdicts[i].handed_out &&
		    lacks(&machine->nics[i], narrowed->input.address))
			text_append(names, sizeof(names), "%s%s",
				    named++ ? ", " : "", machine->nics[i].name);
	if (named < count)
		text_append(names, sizeof(names), " and %zu more",
			    count - named);

	report_add(&narrowed->reports, REPORT_NO_ADDRESS,
		   "give an address to each NIC of the job's network",
		   "%s %s no %s address, and ranks with and without one cannot "
		   "connect, so libfabric gets the other NICs",
		   names, count == 1 ? "has" : "have",
		   narrowed->input.address == ADDRESS_IPV4 ? "IPv4" : "IP");
}

int plan_make_for_libfabric(struct plan *narrowed, const struct plan *plan)
{
	const struct machine *machine = plan->input.machine;
	struct plan_input input = plan->input;
	size_t lacking = 0;

	int ret = 0;

	*narrowed = (struct plan){0};

	for (size_t i = 0; i < machine->nic_count; i++)
		if (plan->verdicts[i].handed_out &&
		    machine->nics[i].address > input.address)
			input.address = machine->nics[i].address;
	for (size_t i = 0; i < machine->nic_count; i++)
		lacking += plan->verdicts[i].handed_out &&
			   lacks(&machine->nics[i], input.address);

	if (lacking) {
		input.target = plan->chosen ? &plan->target : NULL;
		ret = plan_make(narrowed, input);
		report_lacking(narrowed, plan, lacking);
	}

	return narrowed->reports.incomplete ? -FI_ENOMEM : ret;
}

int plan_make_for_list(struct plan *plan, struct plan_input input)
{
	struct plan narrowed;
	int ret = plan_make(plan, input);

	if (ret)
		return ret;
	ret = plan_make_for_libfabric(&narrowed, plan);
	if (narrowed.rankings) {
		plan_free(plan);
		*plan = narrowed;
	} else {
		plan_free(&narrowed);
	}
	return ret;
}
