/* SPDX-License-Identifier: BSD-2-Clause */
/* compare: finds the odd nodes among captures. */
#include "common/commands.h"
#include "compare/fleet.h"

static json_t *listed_nodes(const char *list)
{
	const char *error;
	json_t *names = hostlist_expand(list ? list : "", &error);

	if (!names)
		errx(EXIT_USAGE, "--nodes \"%.80s\" %s", printable(list).text,
		     error);
	if (list && !json_array_size(names))
		errx(EXIT_USAGE, "--nodes names no node");
	if (list && !list[strspn(list, "0123456789")])
		errx(EXIT_USAGE,
		     "--nodes takes names, as in n[01-64], and not a number");
	return names;
}

static struct sentence without_domain(const char *host)
{
	return sentence("%.*s", (int) strcspn(host, "."), host);
}

/* Either the list or the files may name the nodes with their domain. */
static json_t *find_missing(const json_t *listed, json_t *hosts)
{
	json_t *missing = json_array(), *short_hosts = json_object();
	const json_t *each;
	const char *host;
	size_t i;

	json_object_foreach(hosts, host, each)
		json_count(short_hosts, without_domain(host).text);
	json_array_foreach(listed, i, each) {
		host = json_string_value(each);
		if (!json_object_get(hosts, host) &&
		    !json_object_get(hosts, without_domain(host).text) &&
		    json_count(short_hosts, host) == 1)
			json_append(missing, json_of_name(host));
	}
	json_decref(short_hosts);
	return missing;
}

static int report_on(const struct node_files *files, const json_t *listed,
		     bool as_json)
{
	json_t *odd = json_array(),
	       *missing = find_missing(listed, files->hosts);
	json_t *report =
		json_pack("{s:o, s:[], s:O, s:O, s:o}", "odd", odd, "kinds",
			  "unreadable", files->unreadable, "skipped",
			  files->skipped, "missing", missing);
	bool all_well;

	fleet_compare(report, files);
	all_well = !json_array_size(odd) && !json_array_size(missing) &&
		   !json_array_size(files->unreadable);
	if (as_json)
		json_print(json_incref(report), stdout);
	else
		print_report(report);
	json_decref(report);
	return all_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_compare(struct invocation *invocation)
{
	const struct options *options = &invocation->options;
	struct snapshot *snapshot = &invocation->snapshot;
	json_t *listed = listed_nodes(option_value(options, "nodes"));
	struct node_files files;
	int status = EXIT_USAGE;

	/* A capture has no map, so every node is judged by auto. */
	need_resources(settings_give(&snapshot->config.settings, SETTING_POLICY,
				     "auto"));
	need_resources(config_parse(&snapshot->config, CONFIG_FOR_QUESTIONS,
				    &snapshot->reports));
	invocation_log(invocation, &snapshot->reports);

	files = node_files_read(options->operands, &snapshot->config.overrides);
	if (files.count) {
		status = report_on(&files, listed,
				   option_value(options, "json"));
	} else {
		node_files_complain(&files);
		warnx("there is no capture to compare; make them with "
		      "fi_affinity capture FILE");
	}
	node_files_free(&files);
	json_decref(listed);
	return status;
}

static const struct command_option options[] = {
	{"nodes", "LIST", "name those that sent nothing, of n[01-64] say"},
	JSON_OPTION,
	{0},
};

const struct command compare_command = {
	.name = "compare",
	.operands = OPERANDS_SOME,
	.operand = "FILE...",
	.summary = "find the odd nodes among captures",
	.help = "Groups captures, or folders of them, into nodes that are "
		"alike, and says how the odd ones differ.  It exits with 1 if"
		" there are any.",
	.example = "fi_affinity compare nodes",
	.options = options,
	.settings = TAKES_OVERRIDES,
	.run = run_compare,
};
