/* SPDX-License-Identifier: BSD-2-Clause */
/* Steps that use libfabric as any program would. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "steps.h"

#define API FI_VERSION(1, 17)
#define RESCAN (1ULL << 35)
#define HIDDEN (1ULL << 60)

static const char *provider = "verbs", *domain, *fabric;
static bool owns_list;
static __typeof__(fi_getinfo) *getinfo = fi_getinfo;

static int get(const char *service, uint64_t flags, struct fi_info **list)
{
	struct fi_info *hints = fi_allocinfo();
	int ret;

	must(hints, "fi_allocinfo");
	hints->mode = hints->domain_attr->mode = ~0ULL;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	hints->fabric_attr->prov_name = provider ? strdup(provider) : NULL;
	hints->fabric_attr->name = fabric ? strdup(fabric) : NULL;
	hints->domain_attr->name = domain ? strdup(domain) : NULL;
	*list = NULL;
	ret = getinfo(API, NULL, service, flags, hints, list);
	fi_freeinfo(hints);
	return ret;
}

__attribute__((destructor)) static void free_list(void)
{
	if (owns_list)
		fi_freeinfo(current_list);
}

static void answer(const char *service, uint64_t flags)
{
	struct fi_info *found;
	int ret = get(service, flags, &found);

	flockfile(stdout);
	free_list();
	current_list = found;
	owns_list = true;
	answer_with_list(current_list, ret);
	funlockfile(stdout);
}

/* Loads the providers, and leaves the first fi_getinfo() to the children. */
static void start(char *arg)
{
	struct fi_param *params;
	int count;

	(void) arg;
	must(!fi_getparams(&params, &count), "fi_getparams");
	fi_freeparams(params);
}

static void list(char *how)
{
	if (!how)
		answer(NULL, 0);
	else if (!strcmp(how, "rescan"))
		answer(NULL, RESCAN);
	else if (!strcmp(how, "hidden"))
		answer(NULL, HIDDEN);
	else if (!strcmp(how, "listener"))
		answer("4711", FI_SOURCE);
	else
		must(false, how);
}

/* Later lists are asked for by this copy of middleware.c, or by the program. */
static void ask_through(char *file)
{
	void *library = file ? dlopen(file, RTLD_NOW) : NULL;

	must(library || !file, file);
	getinfo = fi_getinfo;
	if (library)
		getinfo = dlsym(library, "middleware_getinfo");
}

static void want_provider(char *name)
{
	provider = name;
}

static void want_domain(char *name)
{
	domain = name;
}

static void want_fabric(char *name)
{
	fabric = name;
}

static struct fi_info *first_entry_of(const char *name)
{
	struct fi_info *entry = current_list;

	while (entry && strcmp(entry->fabric_attr->prov_name, name) != 0)
		entry = entry->next;
	must(entry, name);
	return entry;
}

static void open_fabric(char *name)
{
	struct fid_fabric *opened;
	int ret = fi_fabric(first_entry_of(name)->fabric_attr, &opened, NULL);

	end_answer(ret ? ret : fi_close(&opened->fid));
}

static void use_as_hints(char *name)
{
	struct fi_info *found = NULL;
	int ret = fi_getinfo(API, NULL, NULL, 0, first_entry_of(name), &found);

	answer_with_list(found, ret);
	fi_freeinfo(found);
}

#define CALLS 4

static uint64_t thread_flags;
static struct fi_info *thread_lists[THREADS][CALLS];

static void get_lists(int thread)
{
	for (int call = 0; call < CALLS; call++)
		must(!get(NULL, call % 2 ? thread_flags : 0,
			  &thread_lists[thread][call]),
		     "fi_getinfo");
}

static void list_in_threads(char *rescan)
{
	thread_flags = rescan ? RESCAN : 0;
	run_threads(get_lists);
	for (int thread = 0; thread < THREADS; thread++) {
		for (int call = 0; call < CALLS; call++) {
			answer_with_list(thread_lists[thread][call], 0);
			fi_freeinfo(thread_lists[thread][call]);
		}
	}
}

STEPS({"start", start}, {"list", list}, {"want-provider", want_provider},
      {"want-domain", want_domain}, {"want-fabric", want_fabric},
      {"open-fabric", open_fabric}, {"use-as-hints", use_as_hints},
      {"list-in-threads", list_in_threads}, {"ask-through", ask_through})
