/* SPDX-License-Identifier: BSD-2-Clause */
#include <link.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/span.h"
#include "read/job/mpi.h"

/* Whether a file is one of the NULL-ended libraries, of any version. */
static bool is_one_of(const char *path, const char *const *libraries)
{
	const char *slash = strrchr(path, '/');
	const char *name = slash ? slash + 1 : path;

	for (; *libraries; libraries++)
		if (!strncmp(name, *libraries, strlen(*libraries)))
			return true;
	return false;
}

bool mpi_owns_file(const char *path)
{
	static const char *const files[] = {
		"libmpi.so",	  /* MPICH, MVAPICH, Intel MPI, Open MPI 5 */
		"libmpi_abi.so",  /* the same, with the standard ABI */
		"libmpich.so",	  /* Debian's MPICH */
		"libopen-pal.so", /* Open MPI 5's btl */
		"mca_btl_ofi.so", /* Open MPI 4, and 5 with loaded components */
		"mca_mtl_ofi.so", NULL};

	return is_one_of(path, files);
}

/* The default of a switch is "0", which MPICH lets users spell in many ways. */
static bool differs_from_default(const char *variable, const char *fallback)
{
	static const char *const words_for_0[] = {"n", "no", "off", "false",
						  "disable"};
	struct span value = span_trim(span_of(secure_getenv(variable)));

	for (size_t i = 0; i < ARRAY_SIZE(words_for_0); i++)
		if (span_is(value, words_for_0[i]))
			value = span_of("0");
	return value.len && !span_is(value, fallback);
}

bool mpi_picks_nics(void)
{
	/* MVP_ is MVAPICH's. */
	static const char *const prefixes[] = {"MPIR_CVAR_", "MPIR_PARAM_",
					       "MPICH_", "MVP_"};
	static const struct {
		const char *name, *fallback;
	} settings[] = {
		{"CH4_OFI_PREF_NIC", "-1"},
		{"CH4_OFI_MAX_NICS", "1"},
		{"CH4_OFI_ENABLE_MULTI_NIC_STRIPING", "0"},
		{"CH4_OFI_ENABLE_MULTI_NIC_HASHING", "0"},
	};
	char variable[64];

	for (size_t p = 0; p < ARRAY_SIZE(prefixes); p++) {
		for (size_t s = 0; s < ARRAY_SIZE(settings); s++) {
			snprintf(variable, sizeof(variable), "%s%s",
				 prefixes[p], settings[s].name);
			if (differs_from_default(variable,
						 settings[s].fallback))
				return true;
		}
	}
	return differs_from_default("I_MPI_MULTIRAIL", "0");
}

struct runtime_search {
	bool found, past_libc, past_middleware;
};

/*
 * MPI, libfabric and hwloc load GPU runtimes for any program.  The loader lists
 * files in the order of loading, so the program's own come before all three, or
 * are among those that it was linked to, of which libc is the last.
 */
static int find_runtime(struct dl_phdr_info *object, size_t size, void *arg)
{
	static const char *const runtimes[] = {
		"libcuda.so",	   "libcudart.so",
		"libamdhip64.so",  "libhsa-runtime64.so",
		"libze_loader.so", "libsycl.so",
		"libSynapse.so",   NULL};
	static const char *const middleware[] = {"libfabric.so", "libhwloc.so",
						 NULL};
	static const char *const libc[] = {"libc.so", NULL};
	struct runtime_search *search = arg;
	const char *file = object->dlpi_name;

	(void) size;
	search->found = is_one_of(file, runtimes);
	search->past_libc |= is_one_of(file, libc);
	search->past_middleware |=
		mpi_owns_file(file) || is_one_of(file, middleware);
	return search->found || (search->past_libc && search->past_middleware);
}

static struct runtime_search search_at_load;

/*
 * The answer is settled once libfabric is loaded.  Later the search could hang,
 * in a child that was forked while another thread had the loader's list.
 */
__attribute__((constructor)) static void search_for_runtime(void)
{
	dl_iterate_phdr(find_runtime, &search_at_load);
}

bool program_has_gpu_runtime(void)
{
	return search_at_load.found;
}
