/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A provider is a statically initialised struct fi_provider, so it lies in its
 * object's data segment.  Every word of a candidate is checked against the
 * object's own segments before it is followed, so the scan cannot fault.
 */
#include <link.h>
#include <string.h>

#include "stock.h"

#define STOCK_NAME "verbs"
#define LOADABLE_FILE "libverbs-fi.so"

/* The oldest provider interface that libfabric's core accepts. */
#define OLDEST_API FI_VERSION(1, 3)

struct matches {
	struct fi_provider *last;
	unsigned int count;
};

struct search {
	struct matches built_in, loadable;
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

static bool is_loadable_verbs(const struct dl_phdr_info *object)
{
	const char *slash = strrchr(object->dlpi_name, '/');

	return slash && !strcmp(slash + 1, LOADABLE_FILE);
}

static bool is_verbs(const struct dl_phdr_info *object,
		     const struct fi_provider *candidate)
{
	return contains(object, (uintptr_t) candidate->name, sizeof(STOCK_NAME),
			PF_R) &&
	       !memcmp(candidate->name, STOCK_NAME, sizeof(STOCK_NAME)) &&
	       has_code_at(object, (uintptr_t) candidate->getinfo) &&
	       has_code_at(object, (uintptr_t) candidate->fabric) &&
	       (!candidate->cleanup ||
		has_code_at(object, (uintptr_t) candidate->cleanup));
}

static void scan_object(const struct dl_phdr_info *object, uint32_t oldest_api,
			uint32_t newest_api, struct matches *matches)
{
	const uintptr_t align = _Alignof(struct fi_provider);

	for (ElfW(Half) i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		uintptr_t end = start + segment->p_filesz;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		for (uintptr_t at = (start + align - 1) & ~(align - 1);
		     at + sizeof(struct fi_provider) <= end; at += align) {
			struct fi_provider *candidate =
				(struct fi_provider *) at;

			if (candidate->fi_version >= oldest_api &&
			    candidate->fi_version <= newest_api &&
			    is_verbs(object, candidate)) {
				matches->last = candidate;
				matches->count++;
			}
		}
	}
}

static int scan_if_relevant(struct dl_phdr_info *object, size_t size, void *arg)
{
	struct search *search = arg;
	uint32_t api = fi_version();

	(void) size;
	if (is_our_libfabric(object))
		scan_object(object, api, api, &search->built_in);
	else if (is_loadable_verbs(object))
		scan_object(object, OLDEST_API,
			    FI_VERSION(FI_MAJOR(api), UINT16_MAX),
			    &search->loadable);
	return 0;
}

static int holds_caller_and_libfabric(struct dl_phdr_info *object, size_t size,
				      void *caller)
{
	(void) size;
	return has_code_at(object, *(const uintptr_t *) caller) &&
	       is_our_libfabric(object);
}

bool stock_is_our_libfabric(const void *caller)
{
	uintptr_t addr = (uintptr_t) caller;

	return dl_iterate_phdr(holds_caller_and_libfabric, &addr);
}

struct stock stock_find(void)
{
	struct search search = {0};
	struct fi_provider *built_in, *loadable;

	if (FI_VERSION_LT(fi_version(), FI_VERSION(1, 17)))
		return (struct stock){
			.obstacle = {"this libfabric is older than 1.17",
				     "upgrade it"}};

	dl_iterate_phdr(scan_if_relevant, &search);
	built_in = search.built_in.last;
	loadable = search.loadable.last;

	if (search.built_in.count > 1 || search.loadable.count > 1)
		return (struct stock){
			.obstacle = {"more than one object looks like the "
				     "verbs provider",
				     "please report this libfabric"}};
	if (!built_in && !loadable)
		return (struct stock){
			.obstacle = {"this libfabric has no verbs provider",
				     "if it is a " LOADABLE_FILE
				     ", put its directory first in "
				     "FI_PROVIDER_PATH"}};

	/* The core would choose the same: the newer, else the first. */
	if (!loadable || (built_in && built_in->version > loadable->version))
		return (struct stock){.provider = built_in};
	return (struct stock){.provider = loadable, .loadable = true};
}
