/* SPDX-License-Identifier: BSD-2-Clause */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"
#include "base/report.h"

/* FNV-1a */
uint32_t text_hash(const char *text)
{
	uint32_t hash = 2166136261U;

	for (; *text; text++)
		hash = (hash ^ (unsigned char) *text) * 16777619U;
	return hash;
}

static bool is_new_warning(struct report *report, const char *line)
{
	uint32_t hash = text_hash(line);

	for (size_t i = 0; i < report->warned_count; i++)
		if (report->warned[i] == hash)
			return false;
	if (report->warned_count < ARRAY_SIZE(report->warned))
		report->warned[report->warned_count++] = hash;
	return true;
}

void report_line(struct report *report, enum report_level level,
		 const char *fmt, ...)
{
	char line[1024];
	va_list args;

	if (!report || !report->emit ||
	    (level == REPORT_INFO && !report->verbose))
		return;

	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);

	/* Users' text must neither break the line nor drive the terminal. */
	for (char *c = line; *c; c++)
		if ((unsigned char) *c < ' ' || *c == 0x7f)
			*c = '?';

	if (level == REPORT_INFO || is_new_warning(report, line))
		report->emit(report->arg, level, line);
}

struct decimal_text decimal_text(uint64_t thousandths)
{
	struct decimal_text out;
	int len = snprintf(out.text, sizeof(out.text), "%" PRIu64 ".%03u",
			   thousandths / 1000,
			   (unsigned int) (thousandths % 1000));

	while (out.text[len - 1] == '0')
		len--;
	out.text[out.text[len - 1] == '.' ? len - 1 : len] = '\0';
	return out;
}
