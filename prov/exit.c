/* SPDX-License-Identifier: BSD-2-Clause */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/syscall.h>

#include "exit.h"

#define LOOK_US 1000
#define MAX_LOOKS 5000

void exit_note_begun(struct exit_watch *watch)
{
	watch->thread = syscall(SYS_gettid);
}

/* The file has a system call's number, and then its arguments. */
static bool exit_joins_us(long exiting_thread, long self)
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
	if (got <= 0 || strtol(rest, &rest, 10) != SYS_futex)
		return false;

	/* pthread_join() waits while a word holds the thread's id. */
	strtoul(rest, &rest, 16);
	strtoul(rest, &rest, 16);
	return strtoul(rest, NULL, 16) == (unsigned long) self;
}

/* A long exit may be waiting for us, and a crash is better than a hang. */
void exit_outlast(const struct exit_watch *watch)
{
	long exiting_thread = watch->thread;
	long self = exiting_thread ? syscall(SYS_gettid) : 0;

	if (self == exiting_thread)
		return;
	for (int looks = 0; looks < MAX_LOOKS; looks++) {
		/* pthread_exit() would run the host's code, and may abort. */
		if (exit_joins_us(exiting_thread, self))
			syscall(SYS_exit, 0);
		usleep(LOOK_US);
	}
}
