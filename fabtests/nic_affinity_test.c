/* SPDX-License-Identifier: BSD-2-Clause */
/* Checks an installed plugin against the stock provider, on the machine's own
 * NICs. */
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <rdma/fi_errno.h>

#include "run.h"
#include "summary.h"

#define EXIT_USAGE 2

struct request {
	const char *provider, *test, *expected;
	bool required;
	struct test_case custom; /* what --name describes */
};

static void usage(FILE *out)
{
	fputs("Usage: fi_nic_affinity_test [-p PROVIDER] [--require]\n"
	      "                            [--test NAME [--expected LIST]]\n"
	      "       fi_nic_affinity_test --test baseline\n"
	      "       fi_nic_affinity_test --name LABEL --expected LIST "
	      "[SETTING...]\n"
	      "Checks the nicaff plugin against the stock list.\n\n"
	      "  -p, --provider NAME  verbs (the default), efa or cxi\n"
	      "      --require        fail if nothing can be tested\n"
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
	snprintf(tested_provider, sizeof(tested_provider), "%.*s",
		 (int) strcspn(name, ";"), name);
	for (char *c = tested_provider; *c; c++)
		*c = (char) tolower((unsigned char) *c);
	if (!strcmp(tested_provider, "verbs") ||
	    !strcmp(tested_provider, "efa") || !strcmp(tested_provider, "cxi"))
		return true;
	printf("not run: the plugin is for verbs, efa and cxi, not %s\n", name);
	return false;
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
		return run_baseline();
	return run_cases(&(struct run){.cases = test ? test : test_cases,
				       .count = test ? 1 : test_case_count,
				       .expected = expected,
				       .required = request->required});
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{"provider", required_argument, NULL, 'p'},
		{"require", no_argument, NULL, 'R'},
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
	int option, status;

	while ((option = getopt_long(argc, argv, "p:t:lh", options, NULL)) >
	       0) {
		switch (option) {
		case 'p':
			request.provider = optarg;
			break;
		case 'R':
			request.required = true;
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
	status = run_request(&request);
	return status == FI_ENODATA && request.required ? EXIT_FAILURE : status;
}
