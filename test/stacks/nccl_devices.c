/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Usage: nccl_devices LIBNCCL OFFSET
 * Runs NCCL's own search for RDMA devices, which needs no GPU.  The library
 * does not export that function, so the caller gives its offset.
 */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef int init_devices(void *logger, void *profiler);

int main(int argc, char **argv)
{
	void *nccl = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
	struct link_map *map;
	init_devices *init;
	int ret;

	if (!nccl || dlinfo(nccl, RTLD_DI_LINKMAP, &map))
		errx(EXIT_FAILURE, "cannot load NCCL: %s", dlerror());

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	init = (init_devices *) (map->l_addr + strtoul(argv[2], NULL, 16));
	ret = init(NULL, NULL);

	/* NCCL's destructors would wait for its threads. */
	fflush(NULL);
	_exit(ret);
}
