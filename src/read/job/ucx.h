/* SPDX-License-Identifier: BSD-2-Clause */
/* What UCX would do if left alone.  Only the command asks. */
#ifndef NICAFF_READ_JOB_UCX_H
#define NICAFF_READ_JOB_UCX_H

#include "read/reader.h"

/* From the environment and the ucx.conf files. */
struct ucx_settings {
	bool file_names_devices;
	bool allows_rdma;
	bool asks_for_tcp;
	bool needs_one_subnet;	/* between two RoCE ports */
	bool has_prefix_length; /* which then says what a subnet is */
};

struct ucx_settings read_ucx_settings(struct reader *reader);

/* Those that UCX's tcp transport would offer.  The caller frees them. */
struct interface *read_tcp_interfaces(struct reader *reader, size_t *count);

#endif
