/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/pins/request.h"

/* The others are pinned only on request, which holds for an inner run too. */
const char *pins_default_provider(void)
{
	return nic_kind_find(request_of_outer_run().provider)->provider;
}

static struct pin_request read_request_options(const struct options *options)
{
	const char *provider = option_value(options, "provider");
	struct pin_request request = request_of_outer_run();
	bool per_node = option_value(options, "per-node");

	options_exclude(options, "nccl-per-rank", "nccl-per-node");
	options_exclude(options, "nccl-per-rank", "per-node");
	if (option_value(options, "force"))
		request = (struct pin_request){.force = true,
					       .provider = request.provider};
	if (provider)
		request.provider = nic_kind_find(provider)->provider;
	request.per_node |= per_node;
	if (option_value(options, "nccl-per-rank"))
		request.nccl_per_rank = true;
	else if (per_node || option_value(options, "nccl-per-node"))
		request.nccl_per_rank = false;
	return request;
}

struct pinning start_pinning(struct invocation *invocation)
{
	invocation->logger.write = log_to_stderr;
	if (!invocation->options.settings[SETTING_DEVICE] &&
	    is_from_outer_run(
		    setting_variable(invocation->kind->provider, SETTING_DEVICE)
			    .text))
		need_resources(
			settings_give(&invocation->snapshot.config.settings,
				      SETTING_DEVICE, NULL));
	return (struct pinning){
		.invocation = invocation,
		.request = read_request_options(&invocation->options)};
}
