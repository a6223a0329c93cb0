/* SPDX-License-Identifier: BSD-2-Clause */
/* exec: running a program with the pins in its environment. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/pins/pins.h"

/* Above those that a script may take for itself. */
#define LOWEST_FD 10

/*
 * A map or a topology file that is a pipe can be read only once, so we and the
 * job get a copy.  Returns its path, or NULL.
 */
static char *copy_if_pipe(const char *path)
{
	char self[PATH_MAX], *copy = NULL;
	struct file_text text = {0};
	struct stat status;
	int first, fd, ret;

	if (stat(path, &status) || !S_ISFIFO(status.st_mode))
		return NULL;
	first = memfd_create("nicaff", MFD_CLOEXEC);
	fd = fcntl(first, F_DUPFD, LOWEST_FD);
	close(first);
	if (fd < 0)
		return NULL;

	/* What is left in the pipe must not pass for the whole. */
	ret = file_read(path, TOPOLOGY_MAX_MIB, &text);
	if (ret) {
		warnx("cannot read %s: %s", printable(path).text,
		      file_error(ret, TOPOLOGY_MAX_MIB).text);
		text.len = 0;
	}

	/* By process id: a launcher may close its workers' descriptors. */
	if (write(fd, text.data, text.len) != (ssize_t) text.len ||
	    !realpath("/proc/self", self) ||
	    asprintf(&copy, "%s/fd/%d", self, fd) < 0) {
		close(fd);
		copy = NULL;
	}
	free(text.data);
	return copy;
}

/* The option, if there is one, may name the same pipe as the variable. */
static void replace_pipe(const char *variable, char **option)
{
	const char *path = getenv(variable);
	char *copy = path ? copy_if_pipe(path) : NULL;

	if (!copy)
		return;
	if (*option && !strcmp(*option, path)) {
		free(*option);
		*option = strdup(copy);
	}
	setenv(variable, copy, 1);
	free(copy);
}

static void replace_pipes(struct options *options, enum setting setting)
{
	char **option = &options->settings[setting], *copy;

	if (setting == SETTING_TOPOLOGY)
		replace_pipe("NCCL_TOPO_FILE", option);
	for (size_t i = 0; i < NIC_KIND_COUNT; i++)
		replace_pipe(
			setting_variable(nic_kinds[i].provider, setting).text,
			option);
	copy = *option ? copy_if_pipe(*option) : NULL;
	if (copy) {
		free(*option);
		*option = copy;
	}
}

/* A job that runs unpinned, and was told why, beats one that fails. */
static int run_exec(struct invocation *invocation)
{
	struct pins pins;
	char *pin = NULL;

	replace_pipes(&invocation->options, SETTING_CONFIG);
	replace_pipes(&invocation->options, SETTING_TOPOLOGY);
	pins_find(&pins, invocation, PINS_FOR_EXEC);

	/* Given a name alone, glibc's putenv() unsets it. */
	while ((pin = argz_next(pins.envz, pins.len, pin)))
		if (putenv(pin))
			warn("cannot set %s", printable(pin).text);
	return job_become(invocation->options.operands);
}

static const struct command_option options[] = {
	PIN_OPTIONS,
	{0},
};

const struct command exec_command = {
	.name = "exec",
	.operands = OPERANDS_PROGRAM,
	.operand = "-- COMMAND...",
	.summary =
		"run a rank with NCCL, UCX, NVSHMEM and libfabric on its NIC",
	.help = "Sets the variables that put NCCL, UCX, NVSHMEM and libfabric"
		" on this rank's NIC, and runs the command.  If there is no "
		"choice to be had, it warns and runs the command unpinned.",
	.example = "srun fi_affinity exec -- python train.py",
	.options = options,
	.settings = TAKES_ALL,
	.starts_itself = true,
	.run = run_exec,
};
