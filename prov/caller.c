/* SPDX-License-Identifier: BSD-2-Clause */
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include "caller.h"
#include "read/job/mpi.h"
#include "scan.h"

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

/* It stops at the caller, whose own frames may be past unwinding. */
static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame,
					 void *caller)
{
	const char *file = file_of((char *) _Unwind_GetIP(frame) - 1);

	if (scan_is_providers_file(file) || file == file_of(fi_param_define))
		return _URC_NO_REASON;
	if (mpi_owns_file(file))
		*(enum caller *) caller = CALLER_MPI;
	return _URC_NORMAL_STOP;
}

enum caller caller_find(void)
{
	enum caller caller = CALLER_OTHER;

	_Unwind_Backtrace(look_at_frame, &caller);
	return caller;
}
