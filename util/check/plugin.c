/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether libfabric has loaded the plugin and, if not, how to make it. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "check/check.h"
#include "common/libfabric.h"
#include "policy/plan.h"

static bool holds(struct span directory, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s/%s", (int) directory.len,
		 directory.text, name);
	return !access(path, F_OK);
}

/* Intel MPI keeps its providers beside its libfabric, or in prov below that. */
static void append_libfabrics_directory(char *buf, size_t size)
{
	struct span directory = span_of(NULL);
	Dl_info library;

	if (dladdr(dlsym(RTLD_DEFAULT, "fi_version"), &library))
		directory = span_of(library.dli_fname);
	while (directory.len && directory.text[--directory.len] != '/')
		;
	text_append(buf, size, "%.*s%s", (int) directory.len, directory.text,
		    holds(directory, "prov") ? "/prov" : "");
}

/* Such a libfabric still loads any file that follows a "+". */
static void advise_one_directory(struct findings *findings,
				 const char *provider)
{
	struct span rest = span_of(libfabric_provider_path()), directory;
	struct span ours = span_of(PROVIDER_DIR), theirs = span_of(NULL);
	char remedy[2 * PATH_MAX] = "set FI_PROVIDER_PATH=", file[32];

	snprintf(file, sizeof(file), "lib%s-affinity-fi.so", provider);

	while (span_next(&rest, ":", &directory)) {
		if (holds(directory, file))
			ours = directory;
		else if (!theirs.len && holds(directory, "."))
			theirs = directory;
	}
	if (theirs.len)
		text_append(remedy, sizeof(remedy), "%.*s", (int) theirs.len,
			    theirs.text);
	else
		append_libfabrics_directory(remedy, sizeof(remedy));
	text_append(remedy, sizeof(remedy), ":+%.*s/%s", (int) ours.len,
		    ours.text, file);
	add_finding(findings->faults, FINDING_PLUGIN_NOT_LOADED, remedy,
		    "the plugin is not attached: Intel MPI's libfabric loads "
		    "the first directory of FI_PROVIDER_PATH alone");
}

void check_plugin(struct findings *findings,
		  const struct invocation *invocation)
{
	const char *policy =
		invocation->snapshot.config.settings.values[SETTING_POLICY];
	const char *provider = invocation->kind->provider;
	char remedy[128];

	snprintf(remedy, sizeof(remedy),
		 "run a job under fi_affinity exec --provider %s, unless it "
		 "uses aws-ofi-nccl",
		 provider);

	if (invocation->capture || !libfabric_open() ||
	    libfabric_has_plugin(provider))
		return;
	if (invocation->kind->opt_in && !policy)
		add_finding(findings->notes, FINDING_PROVIDER_NOT_ORDERED,
			    remedy,
			    "the plugin leaves the lists of %s as they are",
			    provider);
	else if (policy_parse(policy) == POLICY_OFF)
		add_finding(findings->faults, FINDING_PLUGIN_NOT_LOADED,
			    "set FI_VERBS_NIC_AFFINITY_POLICY to something "
			    "other than off",
			    "the plugin is switched off");
	else if (libfabric_is_intels())
		advise_one_directory(findings, provider);
	else
		add_finding(findings->faults, FINDING_PLUGIN_NOT_LOADED,
			    "put its directory (" PROVIDER_DIR ") in "
			    "FI_PROVIDER_PATH; if it is there, "
			    "FI_LOG_LEVEL=info says why it declined",
			    "libfabric %u.%u has not loaded the plugin",
			    FI_MAJOR(libfabric_open()->fi_version()),
			    FI_MINOR(libfabric_open()->fi_version()));
}
