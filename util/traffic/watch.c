/* SPDX-License-Identifier: BSD-2-Clause */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

#include "traffic/traffic.h"

/* As a shell has it. */
#define EXIT_BY_SIGNAL 128

/* Slurm, for one, signals a job's processes one after another. */
#define WITNESS_PATIENCE_NS 100000000

/* The numbers end with 0. */
static sigset_t set_of(const int *numbers)
{
	sigset_t set;

	sigemptyset(&set);
	while (*numbers)
		sigaddset(&set, *numbers++);
	return set;
}

/*
 * Nothing in a signal says whether it was sent to us alone or to the process
 * group, and so to the job too.  A second child, which keeps the signals
 * blocked, is asked whether it got one as well.  Returns its socket, or -1.
 */
static int start_witness(void)
{
	const struct timespec patience = {.tv_nsec = WITNESS_PATIENCE_NS};
	unsigned char number;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	if (fork()) {
		close(ends[1]);
		return ends[0];
	}

	/* One who signals fi_affinity by name means us alone. */
	prctl(PR_SET_NAME, "witness");
	memset(program_invocation_name, '-', strlen(program_invocation_name));
	close(ends[0]);
	while (read(ends[1], &number, 1) == 1) {
		sigset_t set = set_of((int[]){number, 0});
		bool got_it = sigtimedwait(&set, NULL, &patience) == number;

		if (write(ends[1], &got_it, 1) != 1)
			break;
	}
	_exit(0);
}

static bool job_got_it_too(pid_t job, int witness, unsigned char number)
{
	bool got_it;

	return write(witness, &number, 1) == 1 &&
	       read(witness, &got_it, 1) == 1 && got_it &&
	       getpgid(job) == getpgrp();
}

/* A terminal sends its keys' signals to the job as well as to us. */
static bool is_passed_on(int number)
{
	return number == SIGHUP || number == SIGTERM || number == SIGUSR1 ||
	       number == SIGUSR2;
}

static int wait_for(pid_t job, const sigset_t *signals)
{
	int witness = start_witness(), status = 0;

	while (!waitpid(job, &status, WNOHANG)) {
		siginfo_t info;
		int number = sigwaitinfo(signals, &info);

		if (is_passed_on(number) &&
		    !job_got_it_too(job, witness, (unsigned char) number) &&
		    info.si_pid != job)
			kill(job, number);
	}
	if (witness >= 0)
		close(witness);
	return WIFSIGNALED(status) ? EXIT_BY_SIGNAL + WTERMSIG(status) :
				     WEXITSTATUS(status);
}

int watch_program(char **program)
{
	sigset_t inherited, signals = set_of((int[]){SIGCHLD, SIGHUP, SIGINT,
						     SIGPIPE, SIGQUIT, SIGTERM,
						     SIGUSR1, SIGUSR2, 0});

	/* If it were ignored, the kernel would discard the exit status. */
	sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
	pid_t job;

	sigprocmask(SIG_BLOCK, &signals, &inherited);
	job = fork();
	if (job > 0)
		return wait_for(job, &signals);

	/* Without a process to spare, the job runs unwatched. */
	signal(SIGCHLD, on_child);
	sigprocmask(SIG_SETMASK, &inherited, NULL);
	_exit(job_become(program));
}

void watch_until(double end)
{
	sigset_t signals = set_of((int[]){SIGINT, SIGTERM, 0});

	/* Being stopped and continued interrupts the wait. */
	sigprocmask(SIG_BLOCK, &signals, NULL);
	for (double left; (left = end - seconds_now()) > 0;) {
		struct timespec time = {.tv_sec = (time_t) left};

		time.tv_nsec = (long) ((left - (double) time.tv_sec) * 1e9);
		if (sigtimedwait(&signals, NULL, &time) > 0)
			break;
	}
}
