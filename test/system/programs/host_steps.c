/* SPDX-License-Identifier: BSD-2-Clause */
/* What a host may do to its own process, before a call or during one. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "steps.h"

static pthread_t other_thread;

static void *run_in_thread(void *step)
{
	run_step(step);
	return NULL;
}

static int map_pipe[2];

/* "STEP MAP" leaves a thread inside the step, waiting for the map to end. */
static void stall(char *map)
{
	char *step = strsep(&map, " "), path[32];
	int unread;

	must(!pipe(map_pipe) && write(map_pipe[1], map, strlen(map)) > 0,
	     "pipe");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", map_pipe[0]);
	setenv("FI_VERBS_NIC_AFFINITY_CONFIG", path, 1);
	must(!pthread_create(&other_thread, NULL, run_in_thread, step),
	     "pthread_create");
	while (!ioctl(map_pipe[0], FIONREAD, &unread) && unread)
		sched_yield();
}

/* With an argument the writer stays, and says no more. */
static void resume(char *idle)
{
	if (!idle)
		close(map_pipe[1]);
	pthread_join(other_thread, NULL);
}

/* As the PSM libraries do, which a distribution's libfabric may link. */
static void exit_at_once(int number)
{
	exit(128 + number); /* NOLINT(bugprone-signal-handler) */
}

static void terminate_stalled(char *arg)
{
	(void) arg;
	signal(SIGTERM, exit_at_once);
	/* NOLINTNEXTLINE(bugprone-bad-signal-to-kill-thread) */
	pthread_kill(other_thread, SIGTERM);
	pthread_join(other_thread, NULL);
}

static ssize_t raise_at_second_arena(void *cookie, const char *text,
				     size_t size)
{
	(void) cookie;
	if (memmem(text, size, "Arena 1", strlen("Arena 1")))
		raise(SIGTERM);
	return (ssize_t) size;
}

/* malloc_stats() prints each arena's lines under that arena's lock. */
static void terminate_in_malloc(char *arg)
{
	cookie_io_functions_t functions = {.write = raise_at_second_arena};

	(void) arg;
	signal(SIGTERM, exit_at_once);
	stderr = fopencookie(NULL, "w", functions);
	must(stderr && !setvbuf(stderr, NULL, _IONBF, 0), "fopencookie");
	malloc_stats();
}

static char *loading_step;
static atomic_int rival_id;

static void *run_as_rival(void *step)
{
	rival_id = gettid();
	return run_in_thread(step);
}

static bool is_waiting_or_gone(int thread)
{
	char path[64], text[512] = "";
	ssize_t got;
	int fd;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread);
	fd = open(path, O_RDONLY);
	if (fd < 0)
		return true;
	got = read(fd, text, sizeof(text) - 1);
	close(fd);
	return got <= 0 || strstr(text, ") S ");
}

/* constructor.c calls this, so the loader's lock is held throughout. */
void in_constructor(void)
{
	must(!pthread_create(&other_thread, NULL, run_as_rival, loading_step),
	     "pthread_create");
	while (!rival_id || !is_waiting_or_gone(rival_id))
		sched_yield();
	run_step(loading_step);
}

/* "STEP FILE" starts the step in a thread, then takes it in a constructor. */
static void race_the_loader(char *file)
{
	loading_step = strsep(&file, " ");
	must(dlopen(file, RTLD_NOW), file);
	pthread_join(other_thread, NULL);
}

/* Leaves this many file descriptors free, or without a number all. */
static void spare_files(char *number)
{
	struct rlimit limit;

	must(!getrlimit(RLIMIT_NOFILE, &limit), "getrlimit");
	limit.rlim_cur = limit.rlim_max;
	if (number) {
		int lowest_free = dup(STDIN_FILENO);

		close(lowest_free);
		limit.rlim_cur = (rlim_t) lowest_free + (rlim_t) atoi(number);
	}
	must(!setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
}

/* Makes standard error a pipe with no reader. */
static void break_stderr(char *arg)
{
	int ends[2];

	(void) arg;
	warnings_fd = dup(STDERR_FILENO);
	must(!pipe(ends) && dup2(ends[1], STDERR_FILENO) >= 0, "pipe");
	close(ends[0]);
	close(ends[1]);
}

/* "HOW FILE" gives descriptor 2 to a file of the host's own. */
static void reuse_stderr(char *file)
{
	const char *how = strsep(&file, " ");
	int flags = strcmp(how, "cloexec") ? 0 : O_CLOEXEC;

	warnings_fd = dup(STDERR_FILENO);
	if (!strcmp(how, "fclose"))
		fclose(stderr);
	else
		close(STDERR_FILENO);
	must(open(file, O_WRONLY | O_CREAT | flags, 0600) == STDERR_FILENO,
	     file);
	if (!strcmp(how, "written"))
		must(write(STDERR_FILENO, "data", 4) == 4, "write");
}

/* Answers with the peak of resident memory, in MiB. */
static void peak_memory(char *arg)
{
	struct rusage usage;

	(void) arg;
	getrusage(RUSAGE_SELF, &usage);
	end_answer((int) (usage.ru_maxrss >> 10));
}

static void lock_future_memory(char *arg)
{
	(void) arg;
	must(!mlockall(MCL_FUTURE), "mlockall");
}

static void take_in_thread(char *step)
{
	must(!pthread_create(&other_thread, NULL, run_in_thread, step) &&
		     !pthread_join(other_thread, NULL),
	     "pthread_create");
}

static void take_on_least_stack(char *step)
{
	pthread_attr_t least;

	must(!pthread_attr_init(&least) &&
		     !pthread_attr_setstacksize(&least, PTHREAD_STACK_MIN) &&
		     !pthread_create(&other_thread, &least, run_in_thread,
				     step) &&
		     !pthread_join(other_thread, NULL),
	     "pthread_create");
	pthread_attr_destroy(&least);
}

static ssize_t resume_in_flush(void *how, const char *text, size_t size)
{
	(void) text;
	close(map_pipe[1]);
	if (!strcmp(how, "join"))
		pthread_join(other_thread, NULL);
	else if (!strcmp(how, "poll"))
		while (pthread_tryjoin_np(other_thread, NULL))
			usleep(10000);
	else
		usleep(200000);
	return (ssize_t) size;
}

/* exit() flushes streams last of all.  This one resumes the stalled thread. */
static void resume_at_exit(char *how)
{
	cookie_io_functions_t functions = {.write = resume_in_flush};
	FILE *stream = fopencookie(how, "w", functions);

	must(stream && fputc('.', stream), "fopencookie");
}

static void complain(char *text)
{
	fputs(text, stderr);
}

/* Answers with how many signals are blocked or pending. */
static void count_held_signals(char *arg)
{
	sigset_t blocked, pending;
	int count = 0;

	(void) arg;
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	sigpending(&pending);
	for (int number = 1; number < NSIG; number++)
		count += sigismember(&blocked, number) > 0 ||
			 sigismember(&pending, number) > 0;
	end_answer(count);
}

static int has_in_name(struct dl_phdr_info *object, size_t size, void *word)
{
	(void) size;
	return strstr(object->dlpi_name, word) != NULL;
}

static sem_t list_is_held;

static int hold_for_ever(struct dl_phdr_info *object, size_t size, void *arg)
{
	(void) object, (void) size, (void) arg;
	sem_post(&list_is_held);
	return pause();
}

static void *walk_loaded_files(void *arg)
{
	dl_iterate_phdr(hold_for_ever, arg);
	return NULL;
}

/* As dlclose() does for a while.  A forked child finds the lock taken. */
static void hold_loaders_list(char *arg)
{
	must(!sem_init(&list_is_held, 0, 0) &&
		     !pthread_create(&other_thread, NULL, walk_loaded_files,
				     arg),
	     "pthread_create");
	sem_wait(&list_is_held);
}

static void is_loaded(char *word)
{
	end_answer(dl_iterate_phdr(has_in_name, word));
}

static void is_secure(char *arg)
{
	(void) arg;
	end_answer((int) getauxval(AT_SECURE));
}

STEPS({"stall", stall}, {"resume", resume},
      {"terminate-stalled", terminate_stalled},
      {"terminate-in-malloc", terminate_in_malloc},
      {"race-the-loader", race_the_loader}, {"spare-files", spare_files},
      {"break-stderr", break_stderr}, {"complain", complain},
      {"count-held-signals", count_held_signals}, {"is-loaded", is_loaded},
      {"hold-loaders-list", hold_loaders_list}, {"is-secure", is_secure},
      {"reuse-stderr", reuse_stderr}, {"peak-memory", peak_memory},
      {"lock-future-memory", lock_future_memory}, {"in-thread", take_in_thread},
      {"on-least-stack", take_on_least_stack},
      {"resume-at-exit", resume_at_exit})
