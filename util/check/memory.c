/* SPDX-License-Identifier: BSD-2-Clause */
/* The kernel counts the memory that a job registers with a NIC as locked. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "check/check.h"

#define KIB 1024

/* Linux's default before 5.16, too little for a job's first queues. */
#define TOO_LITTLE ((rlim_t) 64 * KIB)

/*
 * CAP_IPC_LOCK lifts the limit, but only in the first user namespace, so ask
 * the kernel.  Pages that cannot be touched take no memory.
 */
static bool limit_holds(rlim_t limit)
{
	void *pages = mmap(NULL, limit + 1, PROT_NONE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);

	if (pages == MAP_FAILED)
		return errno == EAGAIN || errno == EPERM;
	munmap(pages, limit + 1);
	return false;
}

void check_limit(struct audit *audit)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_MEMLOCK, &limit) &&
	    limit.rlim_cur != RLIM_INFINITY && limit_holds(limit.rlim_cur))
		add_finding(audit, limit.rlim_cur > TOO_LITTLE,
			    "make ulimit -l unlimited: in limits.conf, by "
			    "LimitMEMLOCK=infinity for the scheduler's daemon, "
			    "or by docker run --ulimit memlock=-1",
			    "this process may lock only %llu KiB, and a NIC "
			    "can use no more of its memory",
			    (unsigned long long) limit.rlim_cur / KIB);
}
