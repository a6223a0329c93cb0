/* SPDX-License-Identifier: BSD-2-Clause */
/* A host that has a topology of its own, as MPI libraries do. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>
#include <sys/wait.h>
#include <hwloc.h>

#include "steps.h"

static hwloc_topology_t topology;

static void load(char *arg)
{
	(void) arg;
	must(!hwloc_topology_init(&topology), "hwloc_topology_init");

	/* This optional back end leaks, and the linux one finds the same. */
	hwloc_topology_set_components(
		topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "pci");
	hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE,
				       HWLOC_TYPE_FILTER_KEEP_ALL);
	must(!hwloc_topology_load(topology), "hwloc_topology_load");
}

static void count(char *name)
{
	hwloc_obj_type_t type;

	must(!hwloc_type_sscanf(name, &type, NULL, 0), name);
	end_answer(hwloc_get_nbobjs_by_type(topology, type));
}

static void destroy(char *arg)
{
	(void) arg;
	hwloc_topology_destroy(topology);
}

static atomic_bool step_is_done;

static void *take_step(void *step)
{
	run_step(step);
	step_is_done = true;
	return NULL;
}

/* A child hangs if it was forked while the thread had hwloc's lock. */
static void race(char *step)
{
	pthread_t thread;
	int status;

	must(!pthread_create(&thread, NULL, take_step, step), "pthread_create");
	for (int i = 0; i < 8 && !step_is_done; i++) {
		usleep(1000);
		if (fork())
			continue;
		alarm(30);
		_exit(hwloc_topology_init(&topology));
	}
	while (wait(&status) > 0)
		must(!status, "a child's hwloc_topology_init");
	pthread_join(thread, NULL);
}

STEPS({"race-hwloc", race}, {"hwloc-load", load}, {"hwloc-count", count},
      {"hwloc-destroy", destroy})
