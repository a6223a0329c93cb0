/* SPDX-License-Identifier: BSD-2-Clause */
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "common/job.h"
#include "common/text.h"

/* As a shell has them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_BY_SIGNAL 128

static void block(const int *numbers, size_t count, sigset_t *set,
		  sigset_t *old)
{
	sigemptyset(set);
	for (size_t i = 0; i < count; i++)
		sigaddset(set, numbers[i]);
	sigprocmask(SIG_BLOCK, set, old);
}

static int cannot_run(const char *name)
{
	int error = errno;

	warnx("cannot run %s: %s", printable(name).text, strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int job_become(char **program)
{
	execvp(program[0], program);
	return cannot_run(program[0]);
}

/* A terminal sends its keys' signals to the job as well as to us. */
static bool is_passed_on(int number)
{
	return number == SIGHUP || number == SIGTERM || number == SIGUSR1 ||
	       number == SIGUSR2;
}

static int wait_for(pid_t child, const sigset_t *signals)
{
	int status = 0;

	while (!waitpid(child, &status, WNOHANG)) {
		siginfo_t info;
		int number = sigwaitinfo(signals, &info);

		if (is_passed_on(number) && info.si_pid != child)
			kill(child, number);
	}
	return WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) :
				     WEXITSTATUS(status);
}

int job_run(char **program)
{
	static const int taken[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGPIPE,
				    SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
	sigset_t signals, inherited;
	sighandler_t on_child;
	pid_t child;

	/* If it were ignored, the kernel would discard the exit status. */
	on_child = signal(SIGCHLD, SIG_DFL);
	block(taken, ARRAY_SIZE(taken), &signals, &inherited);
	child = fork();
	if (child < 0)
		return cannot_run(program[0]);
	if (child)
		return wait_for(child, &signals);

	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, &inherited, NULL);
	_exit(job_become(program));
}

void job_watch(uint64_t milliseconds)
{
	static const int taken[] = {SIGINT, SIGTERM};
	struct timespec time = {(time_t) (milliseconds / 1000),
				(long) (milliseconds % 1000) * 1000000};
	sigset_t signals;

	block(taken, ARRAY_SIZE(taken), &signals, NULL);
	sigtimedwait(&signals, NULL, &time);
}
