/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/signals.h"
#include "read/job/launcher.h"
#include "core/log.h"
#include "core/stderr.h"

bool log_is_new(struct logger *logger, const char *line)
{
	uint32_t hash = text_hash(line);

	for (size_t i = 0; i < logger->logged_count; i++)
		if (logger->logged[i] == hash)
			return false;
	if (logger->logged_count < ARRAY_SIZE(logger->logged))
		logger->logged[logger->logged_count++] = hash;
	return true;
}

static void log_report(struct logger *logger, const struct report *report)
{
	if (logger->write && log_is_new(logger, report->cause))
		logger->write(logger->arg, report);
}

void log_reports(struct logger *logger, const struct reports *reports)
{
	for (size_t i = 0; i < reports->count; i++)
		log_report(logger, &reports->items[i]);
}

void log_plan_reports(struct logger *logger, const struct plan *plan)
{
	log_reports(logger, &plan->reports);
	if (plan->chosen)
		log_reports(logger, &plan->chosen->reports);
}

void log_resource_error(struct logger *logger, int err, const char *consequence)
{
	struct report report = {.id = REPORT_RESOURCE_ERROR,
				.remedy = "the next call tries again"};

	snprintf(report.cause, sizeof(report.cause), "out of %s, so %s",
		 err == -EMFILE || err == -ENFILE ? "file descriptors" :
						    "memory",
		 consequence);
	log_report(logger, &report);
}

/* In one piece, so that ranks' lines do not mix, and past the host's stdio. */
void log_line_to_stderr(const char *line)
{
	struct sigpipe_guard guard = sigpipe_ignore();
	char host[HOST_NAME_MAX + 1] = "";
	char text[sizeof(host) + sizeof(struct report_line) + 16];

	gethostname(host, sizeof(host) - 1);
	text_mask_controls(host);
	snprintf(text, sizeof(text), "nicaff: %s: %s\n", host, line);
	while (stderr_is_genuine() &&
	       write(STDERR_FILENO, text, strlen(text)) < 0 && errno == EINTR)
		;
	sigpipe_restore(&guard);
}

void log_to_stderr(void *arg, const struct report *report)
{
	(void) arg;
	if (!report_is_node_wide(report) || is_first_rank_of_node())
		log_line_to_stderr(report_line(report).text);
}

struct summary_digest summary_digest(const char *summary)
{
	struct summary_digest mark;

	snprintf(mark.text, sizeof(mark.text), "%08" PRIx32,
		 text_hash(summary));
	return mark;
}
