/* SPDX-License-Identifier: BSD-2-Clause */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <nicaff.h>

#include "target.h"

/* Ties are shared out by local rank, so a few reach another NIC if any does. */
#define LOCAL_RANKS 4

/* The library ranks all NICs; the plugin only those that can connect. */
static bool is_left_out(const struct listing *stock,
			const struct nicaff_nic *nics, const char *name)
{
	enum address address = listing_address(stock, name);

	for (const struct nicaff_nic *nic = nics; nic; nic = nic->next)
		if (nic->network && listing_address(stock, nic->name) > address)
			return true;
	return !listing_has_nic(stock, name);
}

static const char *first_nic(const struct listing *listing)
{
	for (size_t i = 0; i < listing->count; i++)
		if (listing->entries[i].nic[0])
			return listing->entries[i].nic;
	return "";
}

static bool try_device(struct nicaff *ctx, const char *device,
		       const struct listing *stock, struct target *target)
{
	struct nicaff_nic *nics;
	bool found;

	if (nicaff_rank(ctx, device, &nics))
		return false;
	found = !is_left_out(stock, nics, nics->name) &&
		strcmp(nics->name, first_nic(stock)) != 0;
	if (found) {
		snprintf(target->device, sizeof(target->device), "%s", device);
		snprintf(target->nic, sizeof(target->nic), "%s", nics->name);
		target->exact = true;
		for (const struct nicaff_nic *nic = nics; nic; nic = nic->next)
			if (nic->network && is_left_out(stock, nics, nic->name))
				target->exact = false;
	}
	nicaff_free(nics);
	return found;
}

static bool try_pci_devices(struct nicaff *ctx, const struct listing *stock,
			    struct target *target)
{
	char device[NAME_SIZE];
	bool found = false;
	glob_t paths;

	if (glob(PCI_DEVICES, 0, NULL, &paths))
		return false;
	for (size_t i = 0; i < paths.gl_pathc && !found; i++) {
		snprintf(device, sizeof(device), "pci:%s",
			 strrchr(paths.gl_pathv[i], '/') + 1);
		found = try_device(ctx, device, stock, target);
	}
	globfree(&paths);
	return found;
}

static bool try_variables(const struct variables *variables, bool cpu,
			  const struct listing *stock, struct target *target)
{
	struct nicaff *ctx;
	bool found;

	variables_export(variables);
	if (nicaff_open(&ctx))
		return false;
	nicaff_set_log(ctx, NULL, NULL);
	nicaff_set_provider(ctx, tested_provider);
	found = cpu ? try_device(ctx, "cpu", stock, target) :
		      try_pci_devices(ctx, stock, target);
	nicaff_close(ctx);
	if (found)
		target->local_rank = variables->local_rank;
	return found;
}

void target_find(const struct variables *variables, const struct listing *stock,
		 struct target *target)
{
	bool cpu = !strcmp(variables->device, "cpu");
	struct variables tried = *variables;

	*target = (struct target){0};
	snprintf(target->device, sizeof(target->device), "%s",
		 variables->device);
	for (int rank = 0; rank < (cpu ? LOCAL_RANKS : 1); rank++) {
		tried.local_rank = rank;
		if (try_variables(&tried, cpu, stock, target))
			return;
	}
}
