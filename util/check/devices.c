/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether this process has NICs to use at all. */
#include "check/check.h"

void check_driver(struct audit *audit)
{
	if (!audit->machine->nic_count)
		add_finding(
			audit, false,
			"load the NICs' driver; ibv_devices should list them",
			"there is no RDMA device");
}

bool machine_opens_a_nic(const struct machine *machine)
{
	for (size_t i = 0; i < machine->nic_count; i++)
		if (!machine->nics[i].inaccessible)
			return true;
	return false;
}

void check_files(struct audit *audit)
{
	if (audit->machine->nic_count && !machine_opens_a_nic(audit->machine))
		add_finding(audit, false,
			    "give the container those devices, as with docker "
			    "run --device; on a host, check their permissions",
			    "this process can open no NIC's file in %s",
			    audit->invocation->kind ==
					    &nic_kinds[NIC_KIND_CXI] ?
				    "/dev" :
				    "/dev/infiniband");
}

void check_usable(struct audit *audit)
{
	if (machine_has_usable_nic(audit->machine))
		add_reports(audit, REPORT_NO_USABLE_NIC);
	else if (machine_opens_a_nic(audit->machine))
		add_finding(audit, false,
			    "see each one's state in fi_affinity show",
			    "every NIC is down, excluded or withheld");
}

/* A NIC beside another pod's GPU is far, but it is still a rail. */
void check_withheld(struct audit *audit)
{
	const struct choices *choices = &audit->choices;
	struct names withheld = {0}, open = {0};

	for_each_nic(nic, choices) {
		bool is_beside_gpu = false;

		for (size_t gpu = 0; gpu < audit->machine->gpu_count; gpu++)
			is_beside_gpu |=
				choice_candidate(&choices->rows[gpu], nic)
					->distance.kind == DISTANCE_SWITCH;
		if (nic_is_assigned(audit, nic) && is_beside_gpu)
			return;
		if (nic_is_assigned(audit, nic))
			names_add(&open, nic->name);
		else if (is_beside_gpu && nic->up && nic->inaccessible)
			names_add(&withheld, nic->name);
	}
	if (withheld.count && open.count &&
	    !audit->settings->values[SETTING_NETWORK] &&
	    choices->policy != POLICY_MANUAL)
		add_finding(audit, false,
			    sentence("give the job those NICs, or name its "
				     "network in %s",
				     variable_of(audit, SETTING_NETWORK).text)
				    .text,
			    "this process may open none of the NICs beside the "
			    "GPUs (%s), and so gets %s",
			    withheld.text, open.text);
}
