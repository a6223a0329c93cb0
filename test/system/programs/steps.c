/* SPDX-License-Identifier: BSD-2-Clause */
/* Runs the steps.  Those between "fork" and "exit" run in a child. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/wait.h>

#include "steps.h"

struct fi_info *current_list;
int warnings_fd = STDERR_FILENO;

static const struct step *tables[8];
static size_t table_count;

void steps_add(const struct step *steps)
{
	tables[table_count++] = steps;
}

void must(bool ok, const char *what)
{
	if (ok)
		return;
	fprintf(stderr, "failed: %s\n", what);
	exit(EXIT_FAILURE);
}

void print_entry(const struct fi_info *entry)
{
	const struct fid_nic *nic = entry->nic;
	const char *name = nic ? nic->device_attr->name : NULL;

	printf("%s\t%s\t%s\t%s\t%d/%u/%llx\t%zu\n",
	       entry->fabric_attr->prov_name, name ? name : "",
	       entry->domain_attr->name, entry->fabric_attr->name,
	       entry->ep_attr->type, entry->ep_attr->protocol,
	       (unsigned long long) entry->caps,
	       nic ? nic->link_attr->speed : 0);
}

void end_answer(int ret)
{
	printf("= %d\n", ret);
	fflush(stdout);
	dprintf(warnings_fd, "= %d\n", ret);
}

void answer_with_list(const struct fi_info *list, int ret)
{
	for (; list; list = list->next)
		print_entry(list);
	end_answer(ret);
}

static pthread_barrier_t starting_line;
static void (*thread_work)(int thread);

static void *start_thread(void *number)
{
	pthread_barrier_wait(&starting_line);
	thread_work(*(int *) number);
	return NULL;
}

void run_threads(void (*work)(int thread))
{
	pthread_t threads[THREADS];
	int numbers[THREADS];

	thread_work = work;
	pthread_barrier_init(&starting_line, NULL, THREADS);
	for (int i = 0; i < THREADS; i++) {
		numbers[i] = i;
		must(!pthread_create(&threads[i], NULL, start_thread,
				     &numbers[i]),
		     "pthread_create");
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	pthread_barrier_destroy(&starting_line);
}

/* "NAME=VALUE" sets a variable, and "NAME" unsets it. */
static void env(char *arg)
{
	must(!putenv(arg), arg);
}

static void shell(char *command)
{
	must(!system(command), command);
}

STEPS({"env", env}, {"sh", shell})

void run_step(char *arg)
{
	const char *name = strsep(&arg, " ");

	for (size_t i = 0; i < table_count; i++) {
		for (const struct step *step = tables[i]; step->name; step++) {
			if (!strcmp(step->name, name)) {
				step->run(arg);
				return;
			}
		}
	}
	must(false, name);
}

/* The parent waits, and ends as the child did unless that was well. */
static bool fork_to_child(void)
{
	pid_t child = fork();
	int status;

	must(child >= 0, "fork");
	if (!child)
		return true;
	must(waitpid(child, &status, 0) == child, "waitpid");
	if (status)
		_exit(WIFEXITED(status) ? WEXITSTATUS(status) :
					  128 + WTERMSIG(status));
	return false;
}

int main(int argc, char **argv)
{
	/* Shell commands have no need of the simulator or of a sanitizer. */
	unsetenv("LD_PRELOAD");

	for (int i = 1; i < argc && strcmp(argv[i], "exit") != 0; i++) {
		if (strcmp(argv[i], "fork") != 0)
			run_step(argv[i]);
		else if (!fork_to_child())
			while (i < argc && strcmp(argv[i], "exit") != 0)
				i++;
	}
	return EXIT_SUCCESS;
}
