/* SPDX-License-Identifier: BSD-2-Clause */
/* Asking the kernel whether the NICs that a plan hands out reach each other. */
#include <rdma/fi_errno.h>

#include "core/info.h"
#include "read/net/routes.h"

int rails_ask(const struct plan *plan, struct rails *rails)
{
	const struct machine *machine = plan->input.machine;
	struct reader reader = {0};
	const struct nic **nics;
	size_t count = 0;

	if (!ARRAY_NEW(nics, machine->nic_count))
		return -FI_ENOMEM;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (plan->verdicts[i].handed_out)
			nics[count++] = &machine->nics[i];

	if (count > 1 && nic_kind_find(machine->provider)->uses_ip)
		*rails = read_rails(&reader, nics, count);
	free(nics);
	return reader.resource_error;
}

int list_plan_make(struct plan *plan, struct plan_input input,
		   struct rails *rails)
{
	int ret = plan_make_for_list(plan, input);

	if (ret || !plan_spreads_ranks(plan))
		return ret;
	if (input.config->rails == RAILS_SET_TO_ASK &&
	    rails->state == RAILS_NOT_ASKED)
		ret = rails_ask(plan, rails);
	if (!ret)
		plan_stands_aside(plan, &plan->reports);
	return plan->reports.incomplete ? -FI_ENOMEM : ret;
}
