/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/conf.h"
#include "base/encoding.h"
#include "config/site.h"

#define DEFAULT_PATH SYSCONF_DIR "/nicaff.conf"

/* A file that is something else must not flood the job's output. */
#define MAX_WARNINGS 20

const char *site_path(void)
{
	const char *named = secure_getenv("NICAFF_CONF");

	if (!named)
		return DEFAULT_PATH;
	return *named ? named : NULL;
}

int site_read(const char *path, struct file_text *text)
{
	int ret = conf_read(path, text);

	if (ret)
		return ret == -ENOENT && !strcmp(path, DEFAULT_PATH) ? 0 : ret;
	ret = text_clean(text);
	if (ret)
		text->len = 0;
	return ret == -EINVAL ? -EILSEQ : ret;
}

/* As in a shell, a comment begins with a word. */
static struct span strip_comment(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (text.text[i] == '#' &&
		    (!i || strchr(SPAN_BLANKS, text.text[i - 1])))
			text.len = i;
	return span_trim(text);
}

/* Returns false for a comment or a blank line. */
static bool clean_line(struct conf_line *line)
{
	struct span name = strip_comment(line->name);

	/* Lines get pasted from job scripts. */
	if (span_skip(&name, "export ") || span_skip(&name, "export\t"))
		name = span_trim(name);
	line->has_value &= !memchr(line->name.text, '#', line->name.len);
	line->name = name;
	line->value = strip_comment(line->value);
	return line->name.len || line->has_value;
}

static struct reports *unless_full(struct reports *reports)
{
	return reports && reports->count < MAX_WARNINGS ? reports : NULL;
}

/* Cuts off, and returns, a second assignment, as export takes several. */
static struct span split_assignments(struct span *value)
{
	struct span rest = *value, word;
	enum setting setting;

	while (span_next(&rest, SPAN_BLANKS, &word)) {
		struct span name = span_take_until(&word, "=");

		if (word.len && setting_of_variable(name, &setting)) {
			rest = (struct span){
				name.text,
				(size_t) (rest.text + rest.len - name.text)};
			value->len -= rest.len;
			return rest;
		}
	}
	return span_of(NULL);
}

static void take_assignment(const char *path, const struct conf_line *line,
			    const char *provider,
			    struct site_value values[SETTING_COUNT],
			    struct reports *reports)
{
	enum setting setting;
	const struct nic_kind *kind = setting_of_variable(line->name, &setting);

	if (!kind)
		report_add(reports, REPORT_BAD_SITE_SETTING,
			   "fi_verbs_affinity(7) lists them",
			   "%s:%u: line skipped: \"%.*s\" is none of nicaff's "
			   "settings",
			   path, line->number, SPAN_ARG(line->name));
	if (kind != nic_kind_find(provider))
		return;

	/* Two lines of NICs may well be meant to add up. */
	if (values[setting].line &&
	    (setting == SETTING_EXCLUDE || setting == SETTING_NETWORK ||
	     setting == SETTING_SPEED))
		report_add(reports, REPORT_BAD_SITE_SETTING,
			   "join them with a comma",
			   "%s:%u: this line replaces line %u", path,
			   line->number, values[setting].line);
	values[setting] = (struct site_value){line->value, line->number};
}

void site_parse(const struct kept_file *file, const char *provider,
		struct site_value values[SETTING_COUNT],
		struct reports *reports)
{
	struct span rest = file_span(file->text);
	struct conf_line line = {0};

	memset(values, 0, SETTING_COUNT * sizeof(*values));
	if (file->error)
		report_add(reports, REPORT_BAD_SITE_SETTING,
			   "make it a text file that all users can read",
			   "site file %s is ignored: %s", file->path,
			   file_error(file->error, CONF_MAX_MIB).text);

	while (conf_next_line(&rest, &line)) {
		if (!clean_line(&line))
			continue;

		if (!line.has_value)
			report_add(unless_full(reports),
				   REPORT_BAD_SITE_SETTING,
				   "write VARIABLE=value",
				   "%s:%u: line skipped: it has no \"=\"",
				   file->path, line.number);

		while (line.has_value) {
			struct span more = split_assignments(&line.value);

			take_assignment(file->path, &line, provider, values,
					unless_full(reports));
			line.name = span_take_until(&more, "=");
			line.has_value = span_skip(&more, "=");
			line.value = more;
		}
	}
}
