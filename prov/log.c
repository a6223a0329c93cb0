/* SPDX-License-Identifier: BSD-2-Clause */
#include <rdma/providers/fi_log.h>

#include "base/signals.h"
#include "log.h"
#include "core/core.h"

bool log_takes_info(const struct fi_provider *provider)
{
	return fi_log_enabled(provider, FI_LOG_INFO, FI_LOG_CORE);
}

void log_info(const struct fi_provider *provider, const char *line)
{
	struct sigpipe_guard guard = sigpipe_ignore();

	FI_INFO(provider, FI_LOG_CORE, "nicaff: %s\n", line);
	sigpipe_restore(&guard);
}

void log_warning(void *provider, const struct report *report)
{
	struct sigpipe_guard guard = sigpipe_ignore();

	if (fi_log_enabled(provider, FI_LOG_WARN, FI_LOG_CORE))
		FI_WARN(provider, FI_LOG_CORE, "nicaff: %s\n",
			report_line(report).text);
	else
		log_to_stderr(NULL, report);
	sigpipe_restore(&guard);
}
