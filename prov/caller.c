/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Unwinding takes as long as all of a small node's fi_getinfo().  So it notes
 * each call site that it passes, and a later call steps from one return address
 * to the next by those notes, and unwinds only if it meets an unknown one.
 */
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include "caller.h"
#include "read/job/mpi.h"
#include "scan.h"

struct call_site {
	void *return_address;
	size_t frame_words; /* inside libfabric; 0 for a caller's site */
	enum caller caller;
};

/* A hash table.  Each row is written once, so no thread or fork needs a lock.
 */
static struct row {
	struct call_site site;
	atomic_bool taken, ready;
} rows[128];

static struct row *row_for(const void *return_address, size_t attempt)
{
	return &rows[((uintptr_t) return_address + attempt) % ARRAY_SIZE(rows)];
}

static const struct call_site *find_site(const void *return_address)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct row *row = row_for(return_address, i);

		if (!row->taken)
			break;
		if (row->ready && row->site.return_address == return_address)
			return &row->site;
	}
	return NULL;
}

static void note_site(struct call_site site)
{
	if (find_site(site.return_address))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct row *row = row_for(site.return_address, i);

		if (!atomic_exchange(&row->taken, true)) {
			row->site = site;
			row->ready = true;
			return;
		}
	}
}

/* The loaded file that holds some code, or "" for the program or for none. */
static const char *file_of(void *code)
{
#if __GLIBC_PREREQ(2, 35)
	/* Unlike dladdr(), it takes no lock and searches no symbols. */
	struct dl_find_object found;

	return _dl_find_object(code, &found) ? "" : found.dlfo_link_map->l_name;
#else
	Dl_info found;

	return dladdr(code, &found) && found.dli_fname ? found.dli_fname : "";
#endif
}

struct unwinding {
	void **slot; /* of the last frame's return address; NULL if unknown */
	enum caller caller;
};

/* It stops at the caller, whose own frames may be past unwinding. */
__attribute__((no_sanitize_address)) static _Unwind_Reason_Code
visit_frame(struct _Unwind_Context *frame, void *arg)
{
	void *address = (void *) _Unwind_GetIP(frame);
	void **slot = (void **) _Unwind_GetCFA(frame) - 1;
	const char *file = file_of(address);
	struct unwinding *unwinding = arg;

	/* x86 pushes it there.  Other machines may unwind in every call. */
	if (*slot != address)
		slot = NULL;
	if (slot && unwinding->slot)
		note_site((struct call_site){
			.return_address = *unwinding->slot,
			.frame_words = (size_t) (slot - unwinding->slot)});
	unwinding->slot = slot;

	if (scan_is_providers_file(file) || file == file_of(fi_param_define))
		return _URC_NO_REASON;
	unwinding->caller = mpi_owns_file(file) ? CALLER_MPI : CALLER_OTHER;
	note_site((struct call_site){address, 0, unwinding->caller});
	return _URC_NORMAL_STOP;
}

__attribute__((no_sanitize_address)) enum caller caller_find(void)
{
	struct unwinding unwinding = {.caller = CALLER_OTHER};
	void **slot = (void **) __builtin_frame_address(0) + 1;
	const struct call_site *site;

	for (; (site = find_site(*slot)); slot += site->frame_words)
		if (!site->frame_words)
			return site->caller;

	_Unwind_Backtrace(visit_frame, &unwinding);
	return unwinding.caller;
}
