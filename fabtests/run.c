/* SPDX-License-Identifier: BSD-2-Clause */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include "config.h"
#include "run.h"
#include "summary.h"
#include "sysfs.h"

static const struct variables plugin_off = {.policy = "off"};

/* Any PCI device serves as a target. */
static bool find_device(struct machine *machine)
{
	glob_t found;

	if (glob(PCI_DEVICES, 0, NULL, &found))
		return false;
	snprintf(machine->device, sizeof(machine->device), "pci:%s",
		 strrchr(found.gl_pathv[found.gl_pathc - 1], '/') + 1);
	globfree(&found);
	return true;
}

/* The plugin may put a NIC with another kind of address behind the others. */
static const char *nic_for_maps(const struct listing *stock)
{
	enum address best = listing_address(stock, NULL);

	for (size_t i = stock->count; i--;) {
		const struct entry *entry = &stock->entries[i];

		if (entry->nic[0] && entry->address == best)
			return entry->nic;
	}
	return NULL;
}

/* Returns 0 if the stock list has a NIC, and otherwise says why not. */
static int check_stock(bool listed, const struct listing *stock, FILE *out)
{
	if (!listed) {
		fputs("FAIL: fi_getinfo() fails even with the plugin off\n",
		      out);
		return EXIT_FAILURE;
	}
	if (nic_for_maps(stock))
		return 0;
	if (!sysfs_has_nic()) {
		fprintf(out, "not run: this machine has no %s NIC\n",
			tested_provider);
		return FI_ENODATA;
	}

	fprintf(out, "FAIL: %s lists no NIC", tested_provider);
	if (sysfs_has_all_ports_down())
		fputs(", as every port is down\n", out);
	else if (sysfs_missing_devices())
		fprintf(out, ", as %s is missing or cannot be opened\n",
			sysfs_missing_devices());
	else
		fputs(", though the machine has one; check FI_PROVIDER, and "
		      "that\nthe provider and the NIC's user-space driver are "
		      "installed\n",
		      out);
	return EXIT_FAILURE;
}

static void print_header(const struct observation *stock)
{
	const char *path = getenv("FI_PROVIDER_PATH");

	printf("nicaff               " PACKAGE_VERSION "\n"
	       "libfabric            %u.%u, %s\n"
	       "FI_PROVIDER_PATH     %s\n"
	       "plugin               %s\n\n",
	       FI_MAJOR(fi_version()), FI_MINOR(fi_version()),
	       stock->files.libfabric, path ? path : "not set",
	       stock->files.plugin[0] ? stock->files.plugin : "not found");
}

/* The plugin tells why it declines only to someone who asks for an order. */
static void print_not_attached(void)
{
	struct observation seen;

	observe(&(struct variables){.policy = "auto"}, &seen);
	printf("%-20s FAIL: the plugin is not attached, so no case can run\n"
	       "    %s\n",
	       "attach",
	       seen.warnings ? seen.warning :
			       "install it, or name its directory in "
			       "FI_PROVIDER_PATH");
	observation_free(&seen);
}

/* Returns false if no other case need be tried. */
static bool run_case(const struct test_case *test,
		     const struct machine *machine,
		     size_t counts[OUTCOME_COUNT])
{
	static const char *const labels[OUTCOME_COUNT] = {
		[PASSED] = "PASS", [FAILED] = "FAIL: ", [SKIPPED] = "SKIP: "};
	struct observation seen;
	struct result result = test_case_run(test, machine, &seen);

	if (seen.unattached) {
		print_not_attached();
	} else {
		printf("%-20s %s%s\n", test->name, labels[result.outcome],
		       result.reason ? result.reason : "");
		if (result.outcome == FAILED && seen.warnings)
			printf("    %s\n", seen.warning);
	}
	counts[result.outcome]++;
	observation_free(&seen);
	return !seen.unattached;
}

static int run_on(const struct run *run, const struct listing *stock)
{
	struct machine machine = {.stock = *stock,
				  .nic = nic_for_maps(stock),
				  .expected = run->expected};
	size_t counts[OUTCOME_COUNT] = {0};

	if (!find_device(&machine)) {
		puts("not run: this machine has no PCI device");
		return FI_ENODATA;
	}
	for (size_t i = 0; i < run->count; i++)
		if (!run_case(&run->cases[i], &machine, counts))
			break;
	printf("%zu passed, %zu failed, %zu skipped\n", counts[PASSED],
	       counts[FAILED], counts[SKIPPED]);
	return counts[FAILED] || (run->required && !counts[PASSED]) ?
		       EXIT_FAILURE :
		       EXIT_SUCCESS;
}

int run_cases(const struct run *run)
{
	struct observation stock;
	bool listed = observe(&plugin_off, &stock);
	int status;

	print_header(&stock);
	status = check_stock(listed, &stock.first, stdout);
	if (!status)
		status = run_on(run, &stock.first);
	observation_free(&stock);
	return status;
}

/* A script takes all of standard output for the baseline. */
int run_baseline(void)
{
	struct observation stock;
	bool listed = observe(&plugin_off, &stock);
	int status = check_stock(listed, &stock.first, stderr);
	char *summary = status ? NULL : summary_of(&stock.first);

	if (!status && (!summary || puts(summary) < 0 || fflush(stdout)))
		status = EXIT_FAILURE;
	free(summary);
	observation_free(&stock);
	return status;
}
