/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Runs reach's meeting, verdict and report with a process for each node, and
 * with a model of the network in place of util/reach/probe.c.
 *
 * Standard input has {"folder", "expected", "seconds", "json", "nodes"}.  A
 * node is its hello, and dies in the probe if it has "dies" and either is the
 * reporter or is not, as that says.  A NIC's address is [segment, largest
 * message], and NICs on one segment reach each other.
 *
 * Each node ends with "NAME STATUS FILES-READ" on standard error.
 */
#include <err.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "reach/reach.h"

struct probe {
	struct node node;
	struct meeting meeting;
	const char *dies;
};

static json_t *files_read;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(file_read) __real_file_read, __wrap_file_read;

int __wrap_file_read(const char *path, unsigned int limit_mib,
		     struct file_text *text)
{
	json_object_set_new(files_read, path, json_true());
	return __real_file_read(path, limit_mib, text);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void probe_run(struct probe *probe, const struct meeting_id *token,
	       double seconds)
{
	const char *role =
		meeting_is_reporter(&probe->meeting) ? "reporter" : "member";
	struct node *node = &probe->node;

	(void) token;
	(void) seconds;
	if (!strcmp(probe->dies, role))
		_exit(0);
	node->arrivals = calloc(node_pair_count(node) + 1, 1);
	for (size_t i = 0; i < node_pair_count(node); i++) {
		struct pair pair = node_pair(node, i);
		const uint8_t *from, *to = node->nics[pair.to].address;

		node->arrivals[i] = ARRIVED_NONE;
		if (node_pair_stage(node, pair) == STAGE_NEVER)
			continue;
		from = node->sides[pair.side]->nics[pair.from].address;
		if (from[0] == to[0])
			node->arrivals[i] =
				(char) (ARRIVED_NONE + MIN(from[1], to[1]));
	}
}

void probe_close(struct probe *probe)
{
	(void) probe;
}

static void run_node(const struct reach_request *request, const char *folder,
		     json_t *hello)
{
	struct probe probe = {.dies = ""};
	int status;

	json_unpack(hello, "{s?s}", "dies", &probe.dies);
	if (!node_from_json(&probe.node, hello) ||
	    meeting_open(&probe.meeting, folder))
		errx(2, "cannot start a node");
	status = reach_run(request, &probe.meeting, &probe.node, &probe);
	meeting_close(&probe.meeting);
	fprintf(stderr, "%s %d %zu\n", probe.node.name, status,
		json_object_size(files_read));
	node_free(&probe.node);
}

int main(void)
{
	json_t *input = json_loadf(stdin, 0, NULL), *expected, *nodes;
	struct reach_request request = {.variable = "RAILS"};
	const char *folder;
	int json;

	if (json_unpack(input, "{s:s, s:o, s:F, s:b, s:o}", "folder", &folder,
			"expected", &expected, "seconds", &request.seconds,
			"json", &json, "nodes", &nodes))
		errx(2, "bad input");
	request.json = json;
	request.node_names = expected;
	request.node_count = json_object_size(expected);
	files_read = json_object();
	for (size_t i = 0; i < json_array_size(nodes); i++) {
		pid_t child = fork();

		if (child < 0)
			err(2, "fork");
		if (!child) {
			run_node(&request, folder, json_array_get(nodes, i));
			break;
		}
	}
	while (wait(NULL) > 0)
		continue;
	json_decref(files_read);
	json_decref(input);
	return 0;
}
