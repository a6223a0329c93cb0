/* SPDX-License-Identifier: BSD-2-Clause */
/* A step for each function of libnicaff. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <nicaff.h>

#include "steps.h"

#define MAX_RAILS 32

static struct nicaff *contexts[4], **ctx = contexts;

/* Closes what the slot held. */
static void open_context(char *arg)
{
	(void) arg;
	nicaff_close(*ctx);
	must(!nicaff_open(ctx), "nicaff_open");
}

__attribute__((destructor)) static void close_all(void)
{
	for (size_t i = 0; i < sizeof(contexts) / sizeof(*contexts); i++) {
		nicaff_close(contexts[i]);
		contexts[i] = NULL;
	}
}

static void use_slot(char *number)
{
	ctx = &contexts[atoi(number)];
}

static void set(char *value)
{
	const char *variable = strsep(&value, " ");

	end_answer(nicaff_set(*ctx, variable, value));
}

static void warn_with_label(void *label, const char *line)
{
	fprintf(stderr, "%s: %s\n", (char *) label, line);
}

static void set_log(char *label)
{
	nicaff_set_log(*ctx, label ? warn_with_label : NULL, label);
}

static void rescan(char *arg)
{
	(void) arg;
	nicaff_rescan(*ctx);
}

static void answer_with_ranking(struct nicaff_nic *nics, int ret)
{
	static const char *const distances[] = {
		[NICAFF_SAME_SWITCH] = "switch",
		[NICAFF_SAME_HOST_BRIDGE] = "bridge",
		[NICAFF_SAME_NUMA_NODE] = "numa",
		[NICAFF_SAME_PACKAGE] = "package",
		[NICAFF_SAME_MACHINE] = "machine",
		[NICAFF_DISTANCE_UNKNOWN] = "unknown",
	};

	flockfile(stdout);
	for (const struct nicaff_nic *nic = nics; nic; nic = nic->next)
		printf("%s\t%s\t%d\t%d\t%d\t%s\t%s\t%llu\n", nic->name,
		       nic->pci ? nic->pci : "", nic->port, nic->usable,
		       nic->own, distances[nic->distance], nic->reason,
		       (unsigned long long) nic->speed);
	end_answer(ret);
	funlockfile(stdout);
	nicaff_free(nics);
}

/* The same for the NICs of the job's network alone. */
static void rank_network(char *target)
{
	struct nicaff_nic *nics;
	int ret = nicaff_rank(*ctx, target, &nics);

	for (struct nicaff_nic **link = &nics->next; *link;) {
		if ((*link)->network)
			link = &(*link)->next;
		else
			*link = (*link)->next;
	}
	answer_with_ranking(nics, ret);
}

static void rank(char *target)
{
	struct nicaff_nic *nics;
	int ret = nicaff_rank(*ctx, target, &nics);

	answer_with_ranking(nics, ret);
}

static void rank_and_close(char *target)
{
	struct nicaff_nic *nics;
	int ret = nicaff_rank(*ctx, target, &nics);

	close_all();
	answer_with_ranking(nics, ret);
}

static void reorder(char *target)
{
	int ret = nicaff_reorder(*ctx, target, &current_list);

	answer_with_list(current_list, ret);
}

/* "MAX TARGET" */
static void rails(char *target)
{
	struct fi_info *found[MAX_RAILS];
	int max = atoi(strsep(&target, " "));
	int ret = nicaff_rails(*ctx, target, current_list, found, (size_t) max);

	for (int i = 0; i < ret; i++)
		print_entry(found[i]);
	end_answer(ret);
}

static void speed(char *nic)
{
	uint64_t bits;
	int ret = nicaff_speed(*ctx, nic, &bits);

	if (!ret)
		printf("%llu\n", (unsigned long long) bits);
	end_answer(ret);
}

static void pass_nulls(char *arg)
{
	struct fi_info *list = NULL, *rail;
	struct nicaff_nic *nics;
	uint64_t bits;

	(void) arg;
	nicaff_close(NULL);
	nicaff_free(NULL);
	nicaff_rescan(NULL);
	nicaff_set_log(NULL, NULL, NULL);
	end_answer(nicaff_open(NULL));
	end_answer(nicaff_set(NULL, "FI_VERBS_NIC_SPEED", "1"));
	end_answer(nicaff_set(*ctx, NULL, "1"));
	end_answer(nicaff_rank(NULL, "cpu", &nics));
	end_answer(nicaff_rank(*ctx, "cpu", NULL));
	end_answer(nicaff_reorder(NULL, "cpu", &list));
	end_answer(nicaff_reorder(*ctx, "cpu", NULL));
	end_answer(nicaff_rails(NULL, "cpu", list, &rail, 1));
	end_answer(nicaff_rails(*ctx, "cpu", list, NULL, 1));
	end_answer(nicaff_speed(NULL, "mlx5_0", &bits));
	end_answer(nicaff_speed(*ctx, NULL, &bits));
	end_answer(nicaff_speed(*ctx, "mlx5_0", NULL));
}

static struct nicaff_nic *thread_rankings[THREADS][2];

/* Thread N ranks for GPU N, in the shared context and in one of its own. */
static void rank_own_gpu(int thread)
{
	struct nicaff *own;
	char target[16];
	uint64_t bits;

	snprintf(target, sizeof(target), "gpu:%d", thread);
	must(!nicaff_open(&own), "nicaff_open");
	must(!nicaff_rank(own, target, &thread_rankings[thread][0]), target);
	must(!nicaff_set(*ctx, "FI_VERBS_NIC_SPEED", "100"), "nicaff_set");
	must(!nicaff_rank(*ctx, target, &thread_rankings[thread][1]), target);
	nicaff_rescan(*ctx);
	must(!nicaff_speed(*ctx, "mlx5_0", &bits), "nicaff_speed");
	nicaff_close(own);
}

static void rank_in_threads(char *arg)
{
	(void) arg;
	run_threads(rank_own_gpu);
	for (int i = 0; i < 2; i++)
		for (int thread = 0; thread < THREADS; thread++)
			answer_with_ranking(thread_rankings[thread][i], 0);
}

STEPS({"open", open_context}, {"use", use_slot}, {"set", set},
      {"set-log", set_log}, {"rescan", rescan}, {"rank", rank},
      {"rank-network", rank_network}, {"rank-and-close", rank_and_close},
      {"reorder", reorder}, {"rails", rails}, {"speed", speed},
      {"pass-nulls", pass_nulls}, {"rank-in-threads", rank_in_threads})
