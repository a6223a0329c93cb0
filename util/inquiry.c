/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <stdlib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <rdma/fi_errno.h>

#include "capture.h"
#include "inquiry.h"
#include "node/gather.h"
#include "node/topology.h"
#include "params.h"
#include "text.h"

static struct fi_provider provider = {.name = "verbs"};

void *need_memory(void *pointer)
{
	if (!pointer)
		errx(EXIT_FAILURE, "out of memory");
	return pointer;
}

int unless_out_of_memory(int ret)
{
	if (ret == -FI_ENOMEM)
		need_memory(NULL);
	return ret;
}

static void print_warning(void *arg, enum report_level level, const char *line)
{
	(void) arg;
	(void) level;
	warnx("%s", line);
}

/* The plugin defines this setting once attached, and no libfabric does. */
static bool plugin_is_attached(void)
{
	struct fi_param *params;
	bool found = false;
	int count;

	if (fi_getparams(&params, &count))
		return false;
	for (int i = 0; i < count; i++)
		found |= !strcmp(params[i].name,
				 setting_names[SETTING_LIMIT].variable);
	fi_freeparams(params);
	return found;
}

static const char *lookup(enum setting setting)
{
	param_define(&provider, setting);
	return param_get(&provider, setting);
}

void inquiry_start(struct inquiry *inquiry)
{
	struct settings *settings = &inquiry->context.settings;

	inquiry->context.report.emit = print_warning;

	/* This starts libfabric, which reads libfabric.conf. */
	inquiry->plugin_attached = plugin_is_attached();

	for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
		if (inquiry->options.settings[setting])
			unless_out_of_memory(settings_set(
				settings, setting,
				inquiry->options.settings[setting]));
	unless_out_of_memory(settings_complete(settings, lookup));
}

static void read_capture(struct inquiry *inquiry)
{
	const char *topology = inquiry->options.settings[SETTING_TOPOLOGY];
	const char *path = inquiry->options.from;
	struct context *context = &inquiry->context;
	struct capture_error error;
	struct file_text text;
	int ret = file_read(strcmp(path, "-") != 0 ? path : "/dev/stdin",
			    CAPTURE_MAX_MIB, &text);

	if (ret)
		errx(EXIT_USAGE, "cannot read capture %s: %s",
		     printable(path).text,
		     file_error(ret, CAPTURE_MAX_MIB).text);
	ret = capture_parse(&text, &context->node, &error);
	free(text.data);
	if (unless_out_of_memory(ret))
		errx(EXIT_USAGE, "cannot read capture %s: %s",
		     printable(path).text, printable(error.text).text);

	/* A topology file that the environment names is this machine's. */
	if (topology && *topology)
		unless_out_of_memory(topology_apply_file(
			&context->node, topology, &context->report));
	context_override(context, &context->node, &context->report);
}

bool inquiry_read_node(struct inquiry *inquiry)
{
	unsigned int parts = NODE_ALL;

	if (inquiry->options.from) {
		read_capture(inquiry);
		return inquiry->context.node.nic_count;
	}
	if (!node_has_rdma_device())
		return false;
	if (!node_can_place(NULL))
		parts &= ~(unsigned int) NODE_PLACES;
	unless_out_of_memory(context_gather(&inquiry->context, parts));
	return inquiry->context.node.nic_count;
}

void inquiry_need_node(struct inquiry *inquiry)
{
	if (!inquiry_read_node(inquiry))
		errx(EXIT_FAILURE, NO_RDMA_DEVICE);
}

void inquiry_note_idle_plugin(const struct inquiry *inquiry)
{
	char *const *values = inquiry->context.settings.values;
	const struct policy *policy = policy_find(values[SETTING_POLICY]);

	if (inquiry->options.from || !isatty(STDERR_FILENO) || !policy ||
	    (policy->rank && values[SETTING_DEVICE]))
		return;
	fflush(stdout);
	fprintf(stderr,
		"\nThe plugin keeps libfabric's order until you set\n%s%s",
		policy->rank ? "" : "  FI_VERBS_NIC_AFFINITY_POLICY=auto\n",
		values[SETTING_DEVICE] ?
			"" :
			"  FI_VERBS_AFFINITY_DEVICE=gpu:rank\n");
}
