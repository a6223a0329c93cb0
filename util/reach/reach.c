/* SPDX-License-Identifier: BSD-2-Clause */
/* reach: whether the rails connect between nodes, by real messages. */
#include "common/choices.h"
#include "common/libfabric.h"
#include "reach/reach.h"

#define DEFAULT_SECONDS 30
#define MAX_SECONDS 3600
#define MAX_NODES 100000

/* Some launchers' lists name a node once for each task. */
static json_t *parse_names(const char *text)
{
	const char *error;
	json_t *list = hostlist_expand(text, &error), *names;

	if (!list)
		errx(EXIT_USAGE, "--nodes %s", error);
	names = json_object();
	for (size_t i = 0; i < json_array_size(list); i++)
		json_entry(names, json_string_value(json_array_get(list, i)),
			   json_true());
	json_decref(list);
	return names;
}

static void parse_nodes(struct reach_request *request, const char *text)
{
	int count;

	if (!text)
		errx(EXIT_USAGE, "reach needs --nodes, with the number of "
				 "nodes or their list");
	if (!text[strspn(text, "0123456789-+" SPAN_BLANKS)]) {
		if (span_to_int(span_trim(span_of(text)), &count))
			request->node_count = (size_t) count;
	} else {
		request->node_names = parse_names(text);
		request->node_count = json_object_size(request->node_names);
	}
	if (request->node_count < 2 || request->node_count > MAX_NODES)
		refuse_value("nodes", text,
			     "give from 2 to " TEXT_OF(MAX_NODES) " nodes");
}

/* Slurm's name for a node, which its lists have, may not be the host's. */
static void name_node(struct node *node)
{
	const char *name = getenv("SLURMD_NODENAME");
	char host[NODE_NAME_SIZE] = "";

	gethostname(host, sizeof(host) - 1);
	span_copy(span_of(printable(name && *name ? name : host).text),
		  node->name, sizeof(node->name));
}

static bool is_on_network(const struct choices *choices, const struct nic *nic)
{
	for_each_row(row, choices)
		if (row->assigned_count &&
		    candidate_is_on_network(choice_candidate(row, nic)))
			return true;
	return false;
}

static int by_pci_order(const void *a, const void *b)
{
	return nic_compare(*(const struct nic *const *) a,
			   *(const struct nic *const *) b);
}

/* A node without any still comes, so that the report names it. */
static void list_nics(struct node *node, struct invocation *invocation)
{
	const struct machine *machine = &invocation->snapshot.machine;
	struct choices choices;

	if (!invocation_read_machine(invocation))
		return;
	choices_make(&choices, invocation);
	qsort(choices.nics, machine->nic_count, sizeof(struct nic *),
	      by_pci_order);
	need_memory(ARRAY_NEW(node->nics, machine->nic_count));
	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = choices.nics[i];

		if (!is_on_network(&choices, nic))
			continue;
		if (node->rails == MAX_RAILS)
			errx(EXIT_USAGE,
			     "reach tries at most %d NICs of a node; pick them "
			     "with --network",
			     MAX_RAILS);
		memcpy(node->nics[node->rails].name, nic->name, NIC_NAME_SIZE);
		node->nics[node->rails++].mtu = nic->mtu;
	}
	choices_free(&choices);
}

static void start_libfabric(const char *provider, size_t rails)
{
	/* A site's limit would hide NICs from us. */
	setenv(setting_variable(provider, SETTING_POLICY).text,
	       policy_names[POLICY_OFF], 1);

	/* ofi_rxm's queues grow with it, by default past what Soft-RoCE has. */
	setenv("FI_UNIVERSE_SIZE", sentence("%zu", SIDE_COUNT * rails + 1).text,
	       0);
	if (!libfabric_open())
		errx(EXIT_FAILURE, "reach needs libfabric: %s",
		     printable(libfabric_error()).text);
}

static int run_reach(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	const char *provider = invocation->kind->provider;
	struct setting_variable variable =
		setting_variable(provider, SETTING_RAILS);
	struct reach_request request = {
		.seconds = option_seconds(options, "timeout", DEFAULT_SECONDS,
					  1, MAX_SECONDS),
		.json = option_value(options, "json"),
		.variable = variable.text,
	};
	struct meeting meeting;
	struct node self = {0};
	int status = EXIT_FAILURE;

	parse_nodes(&request, option_value(options, "nodes"));
	if (!meeting_open(&meeting, options->operands[0])) {
		name_node(&self);
		list_nics(&self, invocation);
		start_libfabric(provider, self.rails);
		status = reach_run(&request, &meeting, &self,
				   probe_open(&self,
					      &invocation->snapshot.machine,
					      provider));
		meeting_close(&meeting);
	}
	node_free(&self);
	json_decref(request.node_names);
	return status;
}

static const struct command_option options[] = {
	{"nodes", "NODES", "how many nodes take part, or their host list"},
	{"timeout", "SECONDS",
	 "wait this long for the nodes, and again for their messages "
	 "(" TEXT_OF(DEFAULT_SECONDS) ")"},
	JSON_OPTION,
	{0},
};

const struct command reach_command = {
	.name = "reach",
	.operands = OPERANDS_ONE,
	.operand = "DIR",
	.summary = "test with real messages whether the nodes' rails connect",
	.help = "Start it once on each node.  The nodes meet in the shared "
		"folder DIR, and send from each NIC of the job's network to "
		"their own and their neighbours' NICs.  One prints whether the "
		"rails are connected or isolated, or else the NIC that fails.",
	.example =
		"srun -N 64 --ntasks-per-node 1 fi_affinity reach --nodes 64 "
		"~/reach",
	.options = options,
	.settings = TAKES_PLAN,
	.run = run_reach,
};
