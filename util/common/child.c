/* SPDX-License-Identifier: BSD-2-Clause */
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "common/common.h"

#define POLL_NANOSECONDS 10000000
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* In memory that the child shares, which takes no file descriptor. */
struct shared {
	atomic_bool is_complete;
	max_align_t answer[];
};

double seconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

void *ask_child(void (*work)(void *arg, void *answer), void *arg, size_t size,
		double seconds)
{
	struct shared *shared =
		mmap(NULL, sizeof(*shared) + size, PROT_READ | PROT_WRITE,
		     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t child = shared == MAP_FAILED ? -1 : fork();
	double end = seconds_now() + seconds;

	if (child < 0)
		return NULL;
	if (!child) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		work(arg, shared->answer);
		shared->is_complete = true;
		_exit(EXIT_SUCCESS);
	}

	/* With SIGCHLD ignored, this fails once the child has ended. */
	errno = 0;
	while (!waitpid(child, NULL, seconds ? WNOHANG : 0)) {
		/* It may hang in a driver, where no signal ends it. */
		if (seconds_now() > end) {
			kill(child, SIGKILL);
			errno = ETIME;
			break;
		}
		nanosleep(&(struct timespec){.tv_nsec = POLL_NANOSECONDS},
			  NULL);
	}
	return shared->is_complete ? shared->answer : NULL;
}

int job_become(char **program)
{
	int error;

	execvp(program[0], program);
	error = errno;
	warnx("cannot run %s: %s", printable(program[0]).text, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
