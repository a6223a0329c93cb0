/* SPDX-License-Identifier: BSD-2-Clause */
/* A host that is not linked to libfabric and loads it as Python does. */
#include <dlfcn.h>

#include "steps.h"

static void *library;

static void load(char *file)
{
	library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
	must(library, file);
}

static void unload(char *arg)
{
	(void) arg;
	must(!dlclose(library), "dlclose");
}

static void list(char *arg)
{
	__typeof__(fi_getinfo) *getinfo = dlsym(library, "middleware_getinfo");
	__typeof__(fi_freeinfo) *freeinfo = dlsym(library, "fi_freeinfo");
	struct fi_info *found = NULL;
	int ret;

	(void) arg;
	if (!getinfo)
		getinfo = dlsym(library, "fi_getinfo");
	ret = getinfo(FI_VERSION(1, 17), NULL, NULL, 0, NULL, &found);
	answer_with_list(found, ret);
	freeinfo(found);
}

STEPS({"dlopen", load}, {"dlclose", unload}, {"list", list})
