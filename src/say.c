/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/signals.h"
#include "read/launcher.h"
#include "say.h"

bool voice_finds_new(struct voice *voice, const char *line)
{
	uint32_t hash = text_hash(line);

	for (size_t i = 0; i < voice->said_count; i++)
		if (voice->said[i] == hash)
			return false;
	if (voice->said_count < ARRAY_SIZE(voice->said))
		voice->said[voice->said_count++] = hash;
	return true;
}

void say_report(struct voice *voice, const struct report *report)
{
	struct report renamed;

	if (!voice->say || !voice_finds_new(voice, report->cause))
		return;
	renamed = *report;
	settings_rename_in(renamed.cause, voice->provider);
	settings_rename_in(renamed.remedy, voice->provider);
	voice->say(voice->arg, &renamed);
}

void say_reports(struct voice *voice, const struct reports *reports)
{
	for (size_t i = 0; i < reports->count; i++)
		say_report(voice, &reports->items[i]);
}

void say_plan_reports(struct voice *voice, const struct plan *plan)
{
	say_reports(voice, &plan->reports);
	if (plan->chosen)
		say_reports(voice, &plan->chosen->reports);
}

void say_shortage(struct voice *voice, int err, const char *consequence)
{
	struct report report = {.id = REPORT_SHORTAGE,
				.remedy = "the next call tries again"};

	snprintf(report.cause, sizeof(report.cause), "out of %s, so %s",
		 err == -EMFILE || err == -ENFILE ? "file descriptors" :
						    "memory",
		 consequence);
	say_report(voice, &report);
}

/* In one piece, so that ranks' lines do not mix, and past the host's stdio. */
void say_line_on_stderr(const char *line)
{
	struct sigpipe_guard guard = sigpipe_ignore();
	char host[HOST_NAME_MAX + 1] = "";
	char text[sizeof(host) + sizeof(struct report_line) + 16];

	gethostname(host, sizeof(host) - 1);
	snprintf(text, sizeof(text), "nicaff: %s: %s\n", host, line);
	while (write(STDERR_FILENO, text, strlen(text)) < 0 && errno == EINTR)
		;
	sigpipe_restore(&guard);
}

void say_on_stderr(void *arg, const struct report *report)
{
	(void) arg;
	if (!report_is_node_wide(report) || read_local_rank() <= 0)
		say_line_on_stderr(report_line(report).text);
}

struct summary_mark summary_mark(const char *summary)
{
	struct summary_mark mark;

	snprintf(mark.text, sizeof(mark.text), "%08" PRIx32,
		 text_hash(summary));
	return mark;
}
