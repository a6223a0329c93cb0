/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A provider is a statically initialised struct fi_provider, so it lies in its
 * object's data segment.  Every word of a candidate is checked against the
 * object's own segments before it is followed, so the scan cannot fault.
 */
#include <link.h>
#include <string.h>

#include "scan.h"

/* The oldest provider interface that libfabric's core accepts. */
#define OLDEST_API FI_VERSION(1, 3)

struct search {
	const char *name;
	const char *file; /* NULL for all */
	const struct fi_provider *built_in, *loadable;
	bool ambiguous;
};

static bool contains(const struct dl_phdr_info *object, uintptr_t addr,
		     size_t size, ElfW(Word) permission)
{
	for (ElfW(Half) i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];

		/* An address below the segment wraps to a huge offset. */
		uintptr_t offset = addr - object->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD &&
		    segment->p_flags & permission &&
		    offset < segment->p_memsz &&
		    size <= segment->p_memsz - offset)
			return true;
	}
	return false;
}

static bool has_code_at(const struct dl_phdr_info *object, uintptr_t addr)
{
	return contains(object, addr, 1, PF_X);
}

static bool is_our_libfabric(const struct dl_phdr_info *object)
{
	return has_code_at(object, (uintptr_t) fi_param_define);
}

static bool ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text);

	return len >= strlen(suffix) &&
	       !strcmp(text + len - strlen(suffix), suffix);
}

bool scan_is_providers_file(const char *path)
{
	return ends_with(path, "-fi.so");
}

bool scan_is_others_file(const char *path)
{
	return scan_is_providers_file(path) &&
	       !ends_with(path, PLUGIN_FILE_SUFFIX);
}

static bool is_provider(const struct dl_phdr_info *object,
			const struct fi_provider *candidate, const char *name)
{
	size_t size = strlen(name) + 1;

	return contains(object, (uintptr_t) candidate->name, size, PF_R) &&
	       !memcmp(candidate->name, name, size) &&
	       has_code_at(object, (uintptr_t) candidate->getinfo) &&
	       has_code_at(object, (uintptr_t) candidate->fabric) &&
	       (!candidate->cleanup ||
		has_code_at(object, (uintptr_t) candidate->cleanup));
}

/* libfabric 1.17 has two structs for efa. */
static bool are_built_in_twins(const struct dl_phdr_info *object,
			       const struct fi_provider *a,
			       const struct fi_provider *b)
{
	return is_our_libfabric(object) && a->getinfo == b->getinfo &&
	       a->fabric == b->fabric;
}

static const struct fi_provider *scan_object(const struct dl_phdr_info *object,
					     uint32_t newest_api,
					     struct search *search)
{
	const uintptr_t align = _Alignof(struct fi_provider);
	const struct fi_provider *found = NULL;

	for (ElfW(Half) i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		uintptr_t end = start + segment->p_filesz;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		for (uintptr_t at = (start + align - 1) & ~(align - 1);
		     at + sizeof(struct fi_provider) <= end; at += align) {
			const struct fi_provider *candidate =
				(const struct fi_provider *) at;

			if (candidate->fi_version < OLDEST_API ||
			    candidate->fi_version > newest_api ||
			    !is_provider(object, candidate, search->name))
				continue;
			search->ambiguous |=
				found &&
				!are_built_in_twins(object, found, candidate);
			found = candidate;
		}
	}
	return found;
}

static int scan_if_relevant(struct dl_phdr_info *object, size_t size, void *arg)
{
	uint32_t api = fi_version();
	struct search *search = arg;
	const struct fi_provider *found;

	(void) size;
	if (search->file && strcmp(object->dlpi_name, search->file) != 0)
		return 0;
	if (is_our_libfabric(object)) {
		search->built_in = scan_object(object, api, search);
	} else if (scan_is_others_file(object->dlpi_name)) {
		found = scan_object(
			object, FI_VERSION(FI_MAJOR(api), UINT16_MAX), search);
		if (found && (!search->loadable ||
			      found->version > search->loadable->version))
			search->loadable = found;
	}
	return 0;
}

struct scan scan_file_for_provider(const char *name, const char *file)
{
	struct search search = {.name = name, .file = file};
	bool loadable;

	/* The core prefers the newer, else the one that came first. */
	dl_iterate_phdr(scan_if_relevant, &search);
	loadable = search.loadable &&
		   (!search.built_in ||
		    search.loadable->version >= search.built_in->version);
	return (struct scan){loadable ? search.loadable : search.built_in,
			     loadable, search.ambiguous};
}

struct scan scan_for_provider(const char *name)
{
	return scan_file_for_provider(name, NULL);
}

static int holds_caller_and_libfabric(struct dl_phdr_info *object, size_t size,
				      void *caller)
{
	(void) size;
	return has_code_at(object, *(const uintptr_t *) caller) &&
	       is_our_libfabric(object);
}

bool scan_is_our_libfabric(const void *caller)
{
	uintptr_t addr = (uintptr_t) caller;

	return dl_iterate_phdr(holds_caller_and_libfabric, &addr);
}
