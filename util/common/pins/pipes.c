/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "common/fatal.h"
#include "common/text.h"
#include "common/pins/pipes.h"
#include "policy/plan.h"

/* Above those that a script may take for itself. */
#define LOWEST_FD 10

static const enum setting files[] = {SETTING_CONFIG, SETTING_TOPOLOGY};

static bool is_pipe_in_use(const struct settings *settings,
			   enum setting setting)
{
	enum policy policy = policy_parse(settings->values[SETTING_POLICY]);
	const char *path = settings->values[setting];
	struct stat status;

	if (setting == SETTING_CONFIG && policy != POLICY_MANUAL)
		return false;
	return path && !stat(path, &status) && S_ISFIFO(status.st_mode);
}

/* By process id, since a launcher may close its workers' descriptors. */
static void make_copy(struct file_text text, char *path, size_t size)
{
	int first = memfd_create("nicaff", MFD_CLOEXEC);
	int fd = first < 0 ? first : fcntl(first, F_DUPFD, LOWEST_FD);
	char self[PATH_MAX];

	if (fd < 0 || write(fd, text.data, text.len) != (ssize_t) text.len ||
	    !realpath("/proc/self", self)) {
		warn("cannot copy a pipe for the job");
		give_up();
	}
	close(first);
	snprintf(path, size, "%.32s/fd/%d", self, fd);
}

static void copy_pipe(struct settings *settings, enum setting setting,
		      struct pins *pins)
{
	const char *nccls = getenv("NCCL_TOPO_FILE");
	const struct kept_file *file;
	char path[64];

	need_resources(settings_read_file(settings, setting));
	file = setting == SETTING_CONFIG ? settings->map : settings->topology;
	if (file->error)
		return;
	make_copy(file->text, path, sizeof(path));

	pins_impose(pins, setting_variable(settings->provider, setting).text,
		    path);
	if (nccls && !strcmp(nccls, file->path))
		pins_impose(pins, "NCCL_TOPO_FILE", path);
	need_resources(settings_give(settings, setting, path));
}

void pipes_copy(struct settings *settings, struct pins *pins)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (is_pipe_in_use(settings, files[i]))
			copy_pipe(settings, files[i], pins);
}

bool pipes_refuse(const struct settings *settings)
{
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		if (is_pipe_in_use(settings, files[i])) {
			warnx("%s is a pipe, which the job could not read "
			      "again; give a file, or use exec",
			      printable(settings->values[files[i]]).text);
			return true;
		}
	}
	return false;
}
