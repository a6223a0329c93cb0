/* SPDX-License-Identifier: BSD-2-Clause */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/syscall.h>

#include "exit.h"

#define LOOK_US 1000
#define MAX_LOOKS_AT_A_WAIT 1000

void exit_note_begun(struct exit_watch *watch)
{
	watch->thread = syscall(SYS_gettid);
}

enum progress {
	EXIT_GOES_ON,
	EXIT_JOINS_US,
	EXIT_MAY_WAIT_FOR_US,
};

/* The file has a system call's number, and then its arguments. */
static enum progress look_at_exit(long exiting_thread, long self)
{
	char path[64], text[128] = "", *rest = text;
	ssize_t got = -1;
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%ld/syscall",
		 exiting_thread);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		got = read(fd, text, sizeof(text) - 1);
		close(fd);
	}
	if (got <= 0)
		return EXIT_MAY_WAIT_FOR_US;
	if (strtol(rest, &rest, 10) != SYS_futex)
		return EXIT_GOES_ON;

	/* pthread_join() waits while a word holds the thread's id. */
	strtoul(rest, &rest, 16);
	strtoul(rest, &rest, 16);
	return strtoul(rest, NULL, 16) == (unsigned long) self ?
		       EXIT_JOINS_US :
		       EXIT_MAY_WAIT_FOR_US;
}

/* It returns only as a last resort, since a crash is better than a hang. */
void exit_outlast(const struct exit_watch *watch)
{
	long exiting_thread = watch->thread;
	long self = exiting_thread ? syscall(SYS_gettid) : 0;

	if (self == exiting_thread)
		return;
	for (int looks = 0; looks < MAX_LOOKS_AT_A_WAIT; usleep(LOOK_US)) {
		enum progress progress = look_at_exit(exiting_thread, self);

		/* pthread_exit() would run the host's code, and may abort. */
		if (progress == EXIT_JOINS_US)
			syscall(SYS_exit, 0);
		looks += progress == EXIT_MAY_WAIT_FOR_US;
	}
}
