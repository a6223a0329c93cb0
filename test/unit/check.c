/* SPDX-License-Identifier: BSD-2-Clause */
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "core/entry.h"
#include "core/core.h"
#include "read/pci/topology.h"

static char result[1024];

void append_word(char *text, size_t size, const char *word)
{
	size_t len = strlen(text);

	snprintf(text + len, size - len, "%s%s", len ? " " : "", word);
}

const char *chosen(const char *policy, const char *target)
{
	return decide(policy, target) ?
		       "no answer" :
		       fixture.plan.chosen->candidates[0].nic->name;
}

const char *ranked(const char *policy, const char *target)
{
	if (decide(policy, target))
		return "no answer";
	result[0] = '\0';
	for (size_t i = 0; i < machine->nic_count; i++)
		append_word(result, sizeof(result),
			    fixture.plan.chosen->candidates[i].nic->name);
	return result;
}

const char *chosen_for_gpus(void)
{
	result[0] = '\0';
	for (size_t i = 0; i < process->gpu_count; i++)
		append_word(result, sizeof(result),
			    chosen("auto", pci_text(process->gpus[i]).text));
	return result;
}

const char *owned(void)
{
	result[0] = '\0';
	for (size_t n = 0; n < machine->gpu_count; n++) {
		const struct nic_ranking *ranking = &fixture.plan.rankings[n];
		size_t own =
			ranking->in_other_pod ? 0 : ranking->assigned_count;

		append_word(result, sizeof(result),
			    own ? ranking->candidates[0].nic->name : "-");
		for (size_t i = 1; i < own; i++)
			text_append(result, sizeof(result), "+%s",
				    ranking->candidates[i].nic->name);
	}
	return result;
}

const char *listed(void)
{
	result[0] = '\0';
	for (struct fi_info *entry = fixture.list; entry; entry = entry->next) {
		const char *name = entry_device_name(entry);
		char word[2 * NIC_NAME_SIZE];

		snprintf(word, sizeof(word), "%s/%zu", name ? name : "*",
			 entry_serial(entry));
		append_word(result, sizeof(result), word);
	}
	return result;
}

void check_warning(const char *words, const char *file, int line)
{
	if (warnings->count != 1 || !strstr(last_warning().text, words))
		fail_msg("%s:%d: wanted one warning with \"%s\", but got %zu, "
			 "ending with \"%s\"",
			 file, line, words, warnings->count,
			 last_warning().text);
	reports_free(warnings);
}

void check_reason(const char *name, const char *words, const char *file,
		  int line)
{
	const struct nic_ranking *ranking = fixture.plan.chosen;
	struct sentence reason = {""};

	for (size_t i = 0; i < machine->nic_count; i++)
		if (!strcmp(ranking->candidates[i].nic->name, name))
			reason = ranking_reason(&fixture.plan, ranking, i);
	if (!strstr(reason.text, words))
		fail_msg("%s:%d: wanted \"%s\" for %s, but got \"%s\"", file,
			 line, words, name, reason.text);
}

int apply_topology(const char *path)
{
	struct settings *settings = &fixture.config.settings;
	int ret = configure(SETTING_TOPOLOGY, path);

	return ret ? ret :
		     topology_apply_file(machine, settings->topology, warnings);
}

const char *file_with(struct span text)
{
	static char path[32];
	static int fd = -1;

	if (fd >= 0)
		close(fd);
	fd = memfd_create("nicaff-test", MFD_CLOEXEC);
	assert_int_equal(write(fd, text.text, text.len), text.len);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}
