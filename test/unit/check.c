/* SPDX-License-Identifier: BSD-2-Clause */
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "info/entry.h"

static char result[1024];

int reset(void **state)
{
	(void) state;
	fixture_reset();
	return 0;
}

void append_word(char *text, size_t size, const char *word)
{
	size_t len = strlen(text);

	snprintf(text + len, size - len, "%s%s", len ? " " : "", word);
}

const char *chosen(const char *policy, const char *target)
{
	return decide(policy, target) ? "no ranking" :
					fixture.ranking.ranks[0].nic->name;
}

const char *ranked(const char *policy, const char *target)
{
	if (decide(policy, target))
		return "no ranking";
	result[0] = '\0';
	for (size_t i = 0; i < machine->nic_count; i++)
		append_word(result, sizeof(result),
			    fixture.ranking.ranks[i].nic->name);
	return result;
}

const char *chosen_for_gpus(void)
{
	result[0] = '\0';
	for (size_t i = 0; i < machine->numbering.count; i++)
		append_word(result, sizeof(result),
			    chosen("auto",
				   pci_text(machine->numbering.gpus[i]).text));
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
	if (fixture.warning_count != 1 || !strstr(fixture.last_warning, words))
		fail_msg("%s:%d: wanted one warning with \"%s\", but got %zu, "
			 "ending with \"%s\"",
			 file, line, words, fixture.warning_count,
			 fixture.last_warning);
	fixture.warning_count = warnings->warned_count = 0;
	fixture.last_warning[0] = '\0';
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
