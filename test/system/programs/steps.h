/* SPDX-License-Identifier: BSD-2-Clause */
/* A program whose arguments are steps, each "NAME" or "NAME ARGUMENT". */
#ifndef NICAFF_TEST_STEPS_H
#define NICAFF_TEST_STEPS_H

#include <stdbool.h>
#include <rdma/fabric.h>

#define THREADS 8

struct step {
	const char *name;
	void (*run)(char *arg); /* NULL if the step has none */
};

void steps_add(const struct step *steps);
void run_step(char *arg);

/* Linking a file that has this adds its steps to the program. */
#define STEPS(...)                                                             \
	__attribute__((constructor)) static void add_steps(void)               \
	{                                                                      \
		static const struct step steps[] = {__VA_ARGS__, {0}};         \
		steps_add(steps);                                              \
	}

/* The list that the last step got or made. */
extern struct fi_info *current_list;

/* What standard error was at first. */
extern int warnings_fd;

void must(bool ok, const char *what);

/* An answer is rows on standard output, warnings on standard error, and ret. */
void print_entry(const struct fi_info *entry);
void end_answer(int ret);
void answer_with_list(const struct fi_info *list, int ret);

/* Starts THREADS threads at once, and gives each its number. */
void run_threads(void (*work)(int thread));

/* The program's half of constructor.c. */
void in_constructor(void);

#endif
