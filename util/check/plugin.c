/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether libfabric has loaded the plugin and, if not, how to make it. */
#include <dlfcn.h>

#include "check/check.h"
#include "common/libfabric.h"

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
static void advise_one_directory(struct audit *audit, bool is_excused)
{
	char *path = NULL;
	struct span ours = span_of(PROVIDER_DIR), theirs = span_of(NULL);
	char remedy[2 * PATH_MAX] = "set FI_PROVIDER_PATH=";
	struct sentence file =
		sentence("lib%s-affinity-fi.so", audit->settings->provider);

	libfabric_open()->fi_param_get(NULL, "provider_path", &path);
	for (struct span rest = span_of(path), directory;
	     span_next(&rest, ":", &directory);) {
		if (holds(directory, file.text))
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
		    ours.text, file.text);
	add_finding(audit, is_excused, remedy,
		    "the plugin is not attached: Intel MPI's libfabric loads "
		    "the first directory of FI_PROVIDER_PATH alone");
}

static bool libfabric_is_intels(void)
{
	char version[64] = "";

	libfabric_open()->fi_tostr_r(version, sizeof(version), "",
				     FI_TYPE_VERSION);
	return strstr(version, "impi");
}

/* Other checks say why it would not attach in any case. */
void check_attached(struct audit *audit)
{
	const struct nic_kind *kind = audit->invocation->kind;
	const char *value = audit->settings->values[SETTING_POLICY];
	enum policy policy = policy_parse(value);
	bool is_unused = !policy_ranks_nics(policy);

	if (libfabric_has_plugin(kind->provider) || policy == POLICY_OFF ||
	    (kind->opt_in && !value) || !machine_opens_a_nic(audit->machine))
		return;
	if (!libfabric_open())
		add_finding(audit, true,
			    "if jobs here use libfabric, put its folder in "
			    "LD_LIBRARY_PATH",
			    "the plugin is not checked: %s", libfabric_error());
	else if (libfabric_is_intels())
		advise_one_directory(audit, is_unused);
	else
		add_finding(audit, is_unused,
			    "put its directory (" PROVIDER_DIR ") in "
			    "FI_PROVIDER_PATH; if it is there, "
			    "FI_LOG_LEVEL=info says why it declined",
			    "libfabric %s has not loaded the plugin",
			    json_text(audit->in_force, "libfabric"));
}
