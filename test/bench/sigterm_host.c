/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * sigterm_host HOST RUNS SEED: forks children that get SIGTERM during an
 * fi_getinfo() call, and prints how each ended.  test/bench/sigterm counts.
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <rdma/fabric.h>

#include "clock.h"

#define EXIT_TERMINATED (128 + SIGTERM)
#define LATER_CALLS 3
#define CALIBRATIONS 9

/* A child hangs if it is signalled and asleep at so many looks in a row. */
#define LOOK_US 1000
#define LOOKS_ASLEEP 20
#define PATIENCE_MS 10000

enum phase {
	FIRST,
	LATER,
	PHASES
};

/* Shared with the child. */
static struct run {
	enum phase phase;
	double delay_ms; /* negative to time the phase instead */
	double took_ms;
	atomic_int working_thread, handler_thread;
} * run;

static void exit_at_once(int number)
{
	(void) number;
	/* NOLINTBEGIN(bugprone-signal-handler) */
	run->handler_thread = gettid();
	exit(EXIT_TERMINATED);
	/* NOLINTEND(bugprone-signal-handler) */
}

static void send_sigterm_after(double ms)
{
	struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
				 .sigev_signo = SIGTERM};
	long long ns = (long long) (ms * 1e6) + 1;
	struct itimerspec when = {
		.it_value = {ns / 1000000000, ns % 1000000000}};
	timer_t timer;

	if (timer_create(CLOCK_MONOTONIC, &event, &timer) ||
	    timer_settime(timer, 0, &when, NULL))
		err(EXIT_FAILURE, "timer");
}

static void call(void)
{
	struct fi_info *list;

	if (!fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, NULL, &list))
		fi_freeinfo(list);
	else if (!run->handler_thread)
		errx(EXIT_FAILURE, "fi_getinfo() found nothing");
}

static void *idle(void *arg)
{
	for (;;)
		pause();
	return arg;
}

static void *work(void *arg)
{
	double start;

	run->working_thread = gettid();
	if (run->phase == LATER)
		call();
	if (run->delay_ms >= 0)
		send_sigterm_after(run->delay_ms);
	start = now_ms();
	for (int i = 0; i < (run->phase == LATER ? LATER_CALLS : 1); i++)
		call();
	run->took_ms = now_ms() - start;
	if (run->delay_ms < 0)
		_exit(EXIT_SUCCESS);
	return idle(arg);
}

static void *work_undisturbed(void *arg)
{
	sigset_t sigterm;

	sigemptyset(&sigterm);
	sigaddset(&sigterm, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &sigterm, NULL);
	return work(arg);
}

/* The kernel may give the signal to any thread that does not block it. */
static void be_host(const char *host)
{
	void *(*second)(void *) = NULL;
	pthread_t thread;

	if (!strcmp(host, "main"))
		second = idle;
	else if (!strcmp(host, "worker"))
		second = work;
	else if (!strcmp(host, "aside"))
		second = work_undisturbed;

	signal(SIGTERM, exit_at_once);
	if (second && pthread_create(&thread, NULL, second, NULL))
		errx(EXIT_FAILURE, "pthread_create");
	if (!second || second == idle)
		work(NULL);
	idle(NULL);
}

static bool is_asleep(pid_t child, int thread)
{
	char path[64], text[512] = "";
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", child, thread);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return false;
	got = read(fd, text, sizeof(text) - 1);
	close(fd);
	return got > 0 && strstr(text, ") S ");
}

static const char *outcome(const char *host, enum phase phase, double delay_ms)
{
	double deadline = now_ms() + PATIENCE_MS;
	int status, asleep = 0;
	pid_t child;

	*run = (struct run){.phase = phase, .delay_ms = delay_ms};
	fflush(stdout);
	child = fork();
	if (child < 0)
		err(EXIT_FAILURE, "fork");
	if (!child)
		be_host(host);

	while (waitpid(child, &status, WNOHANG) != child) {
		if (is_asleep(child, run->handler_thread) &&
		    is_asleep(child, run->working_thread))
			asleep++;
		else
			asleep = 0;
		if (asleep == LOOKS_ASLEEP || now_ms() > deadline) {
			kill(child, SIGKILL);
			waitpid(child, &status, 0);
			return "hang";
		}
		usleep(LOOK_US);
	}
	if (WIFSIGNALED(status))
		return "crash";
	if (WEXITSTATUS(status) == EXIT_FAILURE)
		exit(EXIT_FAILURE);
	return "exit";
}

/* The shortest, so that on a busy machine the signal still comes in time. */
static double duration_ms(const char *host, enum phase phase)
{
	double shortest = PATIENCE_MS;

	for (int i = 0; i < CALIBRATIONS; i++) {
		outcome(host, phase, -1);
		if (run->took_ms < shortest)
			shortest = run->took_ms;
	}
	return shortest;
}

int main(int argc, char **argv)
{
	struct fi_param *params;
	int count;

	if (argc != 4)
		errx(EXIT_FAILURE, "usage: sigterm_host HOST RUNS SEED");
	run = mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE,
		   MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	/* This loads the providers, and leaves the first call to each child. */
	if (run == MAP_FAILED || fi_getparams(&params, &count))
		errx(EXIT_FAILURE, "cannot start");
	fi_freeparams(params);

	srand48(atol(argv[3]));
	for (enum phase phase = FIRST; phase < PHASES; phase++) {
		double span_ms = duration_ms(argv[1], phase);

		for (int i = atoi(argv[2]); i > 0; i--)
			printf("%s %s\n", phase == FIRST ? "first" : "later",
			       outcome(argv[1], phase, drand48() * span_ms));
	}
	return EXIT_SUCCESS;
}
