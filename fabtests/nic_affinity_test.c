/* SPDX-License-Identifier: BSD-2-Clause */
/* Checks an installed plugin against stock verbs, on the machine's own NICs. */
#include <getopt.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <rdma/fi_errno.h>

#include "cases.h"

#define EXIT_USAGE 2

static void usage(FILE *out)
{
	fputs("Usage: fi_nic_affinity_test [-p PROVIDER] [--test NAME]\n"
	      "Checks the nicaff plugin against the stock verbs list.\n\n"
	      "  -p, --provider NAME  exit 61 (not run) unless it is verbs\n"
	      "  -t, --test NAME      run one case instead of all\n"
	      "  -l, --list           name the cases\n"
	      "  -h, --help           show this text\n",
	      out);
}

static bool is_verbs(const char *provider)
{
	size_t len = strcspn(provider, ";");

	return len == strlen("verbs") && !strncasecmp(provider, "verbs", len);
}

/* Any PCI device serves as a target. */
static bool find_device(struct machine *machine)
{
	glob_t found;

	if (glob("/sys/bus/pci/devices/*", 0, NULL, &found))
		return false;
	snprintf(machine->device, sizeof(machine->device), "pci:%s",
		 strrchr(found.gl_pathv[found.gl_pathc - 1], '/') + 1);
	globfree(&found);
	return true;
}

static int run_cases(const struct machine *machine, const char *only)
{
	size_t passed = 0, failed = 0;

	for (size_t i = 0; i < test_case_count; i++) {
		struct observation seen;
		const char *failure;

		if (only && strcmp(only, test_cases[i].name) != 0)
			continue;
		failure = test_case_run(&test_cases[i], machine, &seen);
		printf("%-20s %s%s\n", test_cases[i].name,
		       failure ? "FAIL: " : "PASS", failure ? failure : "");
		if (failure && seen.warnings)
			printf("    %s\n", seen.warning);
		observation_free(&seen);
		*(failure ? &failed : &passed) += 1;
	}
	printf("%zu passed, %zu failed\n", passed, failed);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(const char *only)
{
	const struct variables off = {.policy = "off"};
	struct machine machine = {0};
	struct observation stock;
	int status = FI_ENODATA;

	if (!observe(&off, &stock)) {
		puts("fi_getinfo() fails even with the plugin off");
		observation_free(&stock);
		return EXIT_FAILURE;
	}
	machine.stock = stock.first;
	for (size_t i = 0; i < stock.first.count; i++)
		if (stock.first.entries[i].nic[0])
			machine.nic = stock.first.entries[i].nic;

	if (!machine.nic)
		puts("not run: this machine has no verbs device");
	else if (!find_device(&machine))
		puts("not run: this machine has no PCI device");
	else
		status = run_cases(&machine, only);
	observation_free(&stock);
	return status;
}

static bool is_case(const char *name)
{
	for (size_t i = 0; i < test_case_count; i++)
		if (!strcmp(name, test_cases[i].name))
			return true;
	return false;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{"provider", required_argument, NULL, 'p'},
		{"test", required_argument, NULL, 't'},
		{"list", no_argument, NULL, 'l'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	const char *provider = NULL, *only = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "p:t:lh", options, NULL)) >
	       0) {
		switch (option) {
		case 'p':
			provider = optarg;
			break;
		case 't':
			only = optarg;
			break;
		case 'l':
			for (size_t i = 0; i < test_case_count; i++)
				puts(test_cases[i].name);
			return EXIT_SUCCESS;
		default:
			usage(option == 'h' ? stdout : stderr);
			return option == 'h' ? EXIT_SUCCESS : EXIT_USAGE;
		}
	}
	if (optind < argc || (only && !is_case(only))) {
		fprintf(stderr,
			"fi_nic_affinity_test: \"%s\" is no option or case; "
			"see --help and --list\n",
			optind < argc ? argv[optind] : only);
		return EXIT_USAGE;
	}
	if (provider && !is_verbs(provider)) {
		printf("not run: the plugin is for verbs, not %s\n", provider);
		return FI_ENODATA;
	}
	return run(only);
}
