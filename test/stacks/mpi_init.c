/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Prints the NICs on which MPI opened endpoints, and on the next line those in
 * the program's own list.
 */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <mpi.h>
#include <rdma/fabric.h>

int main(int argc, char **argv)
{
	/* From idle_endpoints.c. */
	const char **nics = dlsym(RTLD_DEFAULT, "opened_nics");
	const size_t *count = dlsym(RTLD_DEFAULT, "opened_count");
	struct fi_info *list;

	MPI_Init(&argc, &argv);
	if (fi_getinfo(FI_VERSION(1, 17), NULL, NULL, 0, NULL, &list))
		return EXIT_FAILURE;

	for (size_t i = 0; i < *count; i++)
		printf("%s ", nics[i]);
	putchar('\n');
	for (const struct fi_info *entry = list; entry; entry = entry->next)
		if (entry->nic && entry->nic->device_attr->name)
			printf("%s ", entry->nic->device_attr->name);
	putchar('\n');
	fi_freeinfo(list);
	return MPI_Finalize();
}
