/* SPDX-License-Identifier: BSD-2-Clause */
#include <dlfcn.h>
#include <locale.h>
#include <sys/auxv.h>

#include "base/conf.h"
#include "base/signals.h"
#include "common/libfabric.h"
#include "read/library.h"

#define LIBFABRIC_FILE "libfabric.so.1"
#define FUNCTION(name) SYMBOL(struct libfabric, name)

static struct libfabric functions;
static struct fi_provider providers[NIC_KIND_COUNT];
static bool has_plugin[NIC_KIND_COUNT];
static struct sentence error;

static bool load(void)
{
	static const struct symbol symbols[] = {
		FUNCTION(fi_version),	 FUNCTION(fi_getinfo),
		FUNCTION(fi_dupinfo),	 FUNCTION(fi_freeinfo),
		FUNCTION(fi_fabric),	 FUNCTION(fi_strerror),
		FUNCTION(fi_tostr_r),	 FUNCTION(fi_getparams),
		FUNCTION(fi_freeparams), FUNCTION(fi_param_define),
		FUNCTION(fi_param_get),
	};

	/* Global, as if it were linked: providers may count on that. */
	if (!dlopen(LIBFABRIC_FILE, RTLD_LAZY | RTLD_GLOBAL))
		error = sentence("%s", dlerror());
	else if (!library_bind(LIBFABRIC_FILE, SYMBOLS_OF_PROCESS_FIRST,
			       symbols, ARRAY_SIZE(symbols), &functions))
		error = sentence(LIBFABRIC_FILE " is too old");
	return !*error.text;
}

/* The plugin defines the limit once it is attached, and no libfabric does. */
static void start(void)
{
	struct fi_param *params = NULL;
	int count = 0;

	need_resources(functions.fi_getparams(&params, &count));
	for (size_t kind = 0; kind < NIC_KIND_COUNT; kind++) {
		const char *name = nic_kinds[kind].provider;

		for (int i = 0; i < count; i++)
			has_plugin[kind] |= !strcmp(
				params[i].name,
				setting_variable(name, SETTING_LIMIT).text);
		providers[kind].name = name;
		for (enum setting each = 0; each < SETTING_COUNT; each++)
			need_resources(functions.fi_param_define(
				&providers[kind], setting_names[each].param,
				FI_PARAM_STRING, "%s",
				setting_names[each].help));
	}
	if (params)
		functions.fi_freeparams(params);
}

const struct libfabric *libfabric_open(void)
{
	struct sigaction actions[NSIG] = {0};
	sigset_t mask;

	if (functions.fi_version || *error.text)
		return *error.text ? NULL : &functions;

	signals_defer(&mask);
	for (int number = 1; number < NSIG; number++)
		sigaction(number, NULL, &actions[number]);

	/* It names variables with toupper(), and Turkish has another I. */
	setlocale(LC_CTYPE, "C");
	if (load())
		start();
	setlocale(LC_CTYPE, "");

	for (int number = 1; number < NSIG; number++)
		sigaction(number, &actions[number], NULL);
	signals_resume(&mask);
	return *error.text ? NULL : &functions;
}

const char *libfabric_error(void)
{
	return error.text;
}

bool libfabric_has_plugin(const char *provider)
{
	return libfabric_open() &&
	       has_plugin[nic_kind_find(provider) - nic_kinds];
}

const char *libfabric_lookup(const char *provider, enum setting setting)
{
	char *value = NULL;

	/* libfabric would trust the caller of a set-user-ID program. */
	if (getauxval(AT_SECURE) || !libfabric_open())
		return setting_from_environment(provider, setting);
	functions.fi_param_get(&providers[nic_kind_find(provider) - nic_kinds],
			       setting_names[setting].param, &value);
	return value;
}

/* The folder is as in /opt/libfabric/lib, and the file in ../etc. */
static bool conf_beside_names(struct span folder,
			      bool (*is_wanted)(struct span variable))
{
	struct file_text text = {0};
	struct conf_line line = {0};
	char path[PATH_MAX];
	bool found = false;
	struct span rest;

	snprintf(path, sizeof(path), "%.*s/../etc/libfabric.conf",
		 (int) folder.len, folder.text);
	if (need_resources(conf_read(path, &text)))
		return false;
	for (rest = file_span(text); !found && conf_next_line(&rest, &line);)
		found = is_wanted(line.name);
	free(text.data);
	return found;
}

bool libfabric_conf_names(bool (*is_wanted)(struct span variable))
{
	/* A distribution's, make install's, AWS's, and our own. */
	const char *const paths[] = {
		"/etc:/usr/local/etc:/opt/amazon/efa/etc:" SYSCONF_DIR,
		getenv("LD_LIBRARY_PATH"),
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		for (struct span rest = span_of(paths[i]), folder;
		     span_next(&rest, ":", &folder);)
			if (conf_beside_names(folder, is_wanted))
				return true;
	return false;
}

static bool is_setting(struct span variable)
{
	enum setting setting;

	return setting_of_variable(variable, &setting);
}

setting_lookup *quickest_lookup(void)
{
	return libfabric_conf_names(is_setting) ? libfabric_lookup :
						  setting_from_environment;
}
