/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Fails the Nth allocation of one library.  What the C library allocates counts
 * for its caller, as in scandir().
 */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/resource.h>

#include "steps.h"

#ifdef __SANITIZE_ADDRESS__
#define REAL(function) __interceptor_##function
#else
#define REAL(function) __libc_##function
#endif

#define MAX_FRAMES 10

void *REAL(malloc)(size_t size);
void *REAL(calloc)(size_t nmemb, size_t size);
void *REAL(realloc)(void *ptr, size_t size);

static const char *owner;
static int made, doomed;
static bool looking;

/* Unlike dladdr(), this searches no symbols. */
static const char *object_of(void *code)
{
	struct dl_find_object found;

	return _dl_find_object(code, &found) ? "" : found.dlfo_link_map->l_name;
}

static bool is_owners(void)
{
	void *frames[MAX_FRAMES];
	int count = backtrace(frames, MAX_FRAMES);

	for (int i = 0; i < count; i++) {
		const char *object = object_of(frames[i]);

		if (*object && !strstr(object, "/libc.so") &&
		    !strstr(object, "/libasan.so"))
			return strstr(object, owner);
	}
	return false;
}

/* These run before a sanitizer has started. */
#define EARLY __attribute__((no_sanitize("address", "undefined")))

EARLY static bool fails(void)
{
	bool counts;

	if (!owner || looking)
		return false;
	looking = true;
	counts = is_owners();
	looking = false;
	if (!counts || ++made != doomed)
		return false;
	errno = ENOMEM;
	return true;
}

/* Tail calls, since LeakSanitizer knows the loader's blocks by their caller. */
EARLY void *malloc(size_t size)
{
	return fails() ? NULL : REAL(malloc)(size);
}

EARLY void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : REAL(calloc)(nmemb, size);
}

EARLY void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : REAL(realloc)(ptr, size);
}

/* "N FILE"; with 0 it only counts. */
static void fail(char *file)
{
	doomed = atoi(strsep(&file, " "));
	made = 0;
	owner = file;
}

/* Answers with the number of allocations since "fail". */
static void stop_failing(char *arg)
{
	(void) arg;
	owner = NULL;
	end_answer(made);
}

/* Leaves the process this many more kB of address space. */
static void spare(char *kilobytes)
{
	FILE *statm = fopen("/proc/self/statm", "r");
	struct rlimit limit;
	char pages[64];

	must(statm && fgets(pages, sizeof(pages), statm), "statm");
	fclose(statm);
	limit.rlim_cur = limit.rlim_max =
		strtoul(pages, NULL, 10) * (rlim_t) getpagesize() +
		1024 * strtoul(kilobytes, NULL, 10);
	must(!setrlimit(RLIMIT_AS, &limit), "setrlimit");
}

STEPS({"spare", spare}, {"fail", fail}, {"stop-failing", stop_failing})
