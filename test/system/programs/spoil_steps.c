/* SPDX-License-Identifier: BSD-2-Clause */
/* Swaps files of a writable simulated node for others, and puts them back. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "steps.h"

static glob_t spoiled;

static const char *kept_name(const char *path)
{
	static char name[PATH_MAX];

	snprintf(name, sizeof(name), "%s~", path);
	return name;
}

/* "PATTERN REPLACEMENT" */
static void spoil(char *replacement)
{
	const char *pattern = strsep(&replacement, " ");

	must(!access("/sys/nodesim-nics", W_OK), "a writable simulated node");
	must(!glob(pattern, 0, NULL, &spoiled), pattern);
	for (char **path = spoiled.gl_pathv; *path; path++)
		must(!rename(*path, kept_name(*path)) &&
			     !symlink(replacement, *path),
		     *path);
}

static void mend(char *arg)
{
	(void) arg;
	for (char **path = spoiled.gl_pathv; *path; path++)
		must(!unlink(*path) && !rename(kept_name(*path), *path), *path);
	globfree(&spoiled);
}

STEPS({"spoil", spoil}, {"mend", mend})
