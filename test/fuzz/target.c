/* SPDX-License-Identifier: BSD-2-Clause */
/* FI_VERBS_AFFINITY_DEVICE: a plan in silence, or one warning. */
#include "fuzz.h"

static void check_round_trip(pci_addr_t addr)
{
	struct target again;

	EXPECT(target_parse(span_of(pci_text(addr).text), &again));
	EXPECT(again.kind == TARGET_PCI && again.addr == addr);
}

void fuzz_one(struct span input)
{
	struct target target;

	if (target_parse(input, &target) && target.kind == TARGET_PCI)
		check_round_trip(target.addr);

	add_awkward_machine();
	process->local_rank = (int) (input.len % 8) - 1;
	if (plan_and_apply("auto", as_setting(input))) {
		EXPECT(warnings->count == 1);
		return;
	}
	EXPECT(!warnings->count);
	target = fixture.plan.target;
	if (target.kind == TARGET_PCI)
		EXPECT(machine_device(machine, target.addr));
	else if (target.kind != TARGET_CPU)
		EXPECT(machine_gpu(machine, target.addr));
}
