/* SPDX-License-Identifier: BSD-2-Clause */
/* Checks an installed plugin against the stock provider, on the machine's own
 * NICs. */
#include <ctype.h>
#include <getopt.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "cases.h"
#include "summary.h"

#define EXIT_USAGE 2

struct request {
	const char *provider, *test, *expected;
	struct test_case custom; /* what --name describes */
};

static void usage(FILE *out)
{
	fputs("Usage: fi_nic_affinity_test [-p PROVIDER] [--test NAME "
	      "[--expected LIST]]\n"
	      "       fi_nic_affinity_test --test baseline\n"
	      "       fi_nic_affinity_test --name LABEL --expected LIST "
	      "[SETTING...]\n"
	      "Checks the nicaff plugin against the stock list.\n\n"
	      "  -p, --provider NAME  verbs; or efa or cxi, if its policy is "
	      "set\n"
	      "  -t, --test NAME      run one case instead of all\n"
	      "      --test baseline  print the stock list as COUNT:NIC,NIC\n"
	      "      --expected LIST  compare the case's list with this too\n"
	      "      --name LABEL     check for exactly that list under the "
	      "settings\n"
	      "      --policy NAME, --device TARGET, --config FILE\n"
	      "                       the settings\n"
	      "  -l, --list           name the cases\n"
	      "  -h, --help           show this text\n",
	      out);
}

/* Takes the core provider of a name such as "verbs;ofi_rxm". */
static bool choose_provider(const char *name)
{
	const char *policy;

	snprintf(tested_provider, sizeof(tested_provider), "%.*s",
		 (int) strcspn(name, ";"), name);
	for (char *c = tested_provider; *c; c++)
		*c = (char) tolower((unsigned char) *c);
	if (!strcmp(tested_provider, "verbs"))
		return true;

	if (strcmp(tested_provider, "efa") != 0 &&
	    strcmp(tested_provider, "cxi") != 0) {
		printf("not run: the plugin is for verbs, efa and cxi, not "
		       "%s\n",
		       name);
		return false;
	}
	policy = getenv(variable_named("NIC_AFFINITY_POLICY"));
	if (!policy || !*policy)
		printf("not run: %s is not set\n",
		       variable_named("NIC_AFFINITY_POLICY"));
	return policy && *policy;
}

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

/* The plugin may put a NIC with no address behind the others. */
static const char *nic_for_maps(const struct listing *stock)
{
	bool any_address = listing_has_address(stock, NULL);

	for (size_t i = stock->count; i--;) {
		const struct entry *entry = &stock->entries[i];

		if (entry->nic[0] && (entry->has_address || !any_address))
			return entry->nic;
	}
	return NULL;
}

static int run_cases(const struct machine *machine,
		     const struct test_case *cases, size_t count)
{
	size_t passed = 0, failed = 0;

	for (size_t i = 0; i < count; i++) {
		struct observation seen;
		const char *failure = test_case_run(&cases[i], machine, &seen);

		printf("%-20s %s%s\n", cases[i].name,
		       failure ? "FAIL: " : "PASS", failure ? failure : "");
		if (failure && seen.warnings)
			printf("    %s\n", seen.warning);
		observation_free(&seen);
		*(failure ? &failed : &passed) += 1;
	}
	printf("%zu passed, %zu failed\n", passed, failed);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print_baseline(const struct listing *stock)
{
	char *summary = summary_of(stock);
	int status = summary && puts(summary) >= 0 && !fflush(stdout) ?
			     EXIT_SUCCESS :
			     EXIT_FAILURE;

	free(summary);
	return status;
}

/* With no cases, it prints the baseline. */
static int run(const struct test_case *cases, size_t count,
	       const char *expected)
{
	const struct variables off = {.policy = "off"};
	struct machine machine = {.expected = expected};
	/* A script takes all of the output for the baseline. */
	FILE *out = cases ? stdout : stderr;
	struct observation stock;
	int status = FI_ENODATA;

	if (!observe(&off, &stock)) {
		fputs("fi_getinfo() fails even with the plugin off\n", out);
		observation_free(&stock);
		return EXIT_FAILURE;
	}
	machine.stock = stock.first;
	machine.nic = nic_for_maps(&stock.first);

	if (!machine.nic)
		fprintf(out, "not run: this machine has no %s device\n",
			tested_provider);
	else if (!cases)
		status = print_baseline(&stock.first);
	else if (!find_device(&machine))
		fputs("not run: this machine has no PCI device\n", out);
	else
		status = run_cases(&machine, cases, count);
	observation_free(&stock);
	return status;
}

static int refuse(const char *word, const char *reason)
{
	fprintf(stderr,
		"fi_nic_affinity_test: \"%s\" %s; see --help and --list\n",
		word, reason);
	return EXIT_USAGE;
}

static const struct test_case *find_case(const char *name)
{
	for (size_t i = 0; i < test_case_count; i++) {
		const struct test_case *test = &test_cases[i];

		if (!strcmp(name, test->name) ||
		    (test->alias && !strcmp(name, test->alias)))
			return test;
	}
	return NULL;
}

static int run_request(const struct request *request)
{
	const struct variables *given = &request->custom.variables;
	const char *expected = request->expected, *name = request->test;
	bool baseline = name && !strcmp(name, "baseline");
	const struct test_case *test = name ? find_case(name) : NULL;

	if (name && !test && !baseline)
		return refuse(name, "is no case");
	if (expected && !summary_is_valid(expected))
		return refuse(expected, "is not of the form COUNT:NIC,NIC");
	if (request->custom.name) {
		if (name || !expected)
			return refuse("--name",
				      "needs --expected, and no --test");
		test = &request->custom;
	} else if (given->policy || given->device || given->config) {
		return refuse("--name", "must come with a setting's option");
	}
	if (expected && !test)
		return refuse("--expected", "needs one case");

	if (request->provider && !choose_provider(request->provider))
		return FI_ENODATA;
	if (baseline)
		return run(NULL, 0, NULL);
	return test ? run(test, 1, expected) :
		      run(test_cases, test_case_count, NULL);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{"provider", required_argument, NULL, 'p'},
		{"test", required_argument, NULL, 't'},
		{"expected", required_argument, NULL, 'E'},
		{"name", required_argument, NULL, 'N'},
		{"policy", required_argument, NULL, 'P'},
		{"device", required_argument, NULL, 'D'},
		{"config", required_argument, NULL, 'C'},
		{"list", no_argument, NULL, 'l'},
		{"help", no_argument, NULL, 'h'},
		{0},
	};
	struct request request = {.custom.effect = ORDER_AS_EXPECTED};
	int option;

	while ((option = getopt_long(argc, argv, "p:t:lh", options, NULL)) >
	       0) {
		switch (option) {
		case 'p':
			request.provider = optarg;
			break;
		case 't':
			request.test = optarg;
			break;
		case 'E':
			request.expected = optarg;
			break;
		case 'N':
			request.custom.name = optarg;
			break;
		case 'P':
			request.custom.variables.policy = optarg;
			break;
		case 'D':
			request.custom.variables.device = optarg;
			break;
		case 'C':
			request.custom.variables.config = optarg;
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
	if (optind < argc)
		return refuse(argv[optind], "is no option");
	return run_request(&request);
}
