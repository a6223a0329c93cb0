/* SPDX-License-Identifier: BSD-2-Clause */
/* How much a NIC's active ports have carried.  Only the command links this. */
#ifndef NICAFF_READ_NET_COUNTERS_H
#define NICAFF_READ_NET_COUNTERS_H

#include "model/nic.h"

enum direction {
	SENT,
	RECEIVED,
	DIRECTION_COUNT,
};

enum unit {
	UNIT_BYTES,
	UNIT_PACKETS,
	UNIT_COUNT,
};

enum count_state {
	COUNT_EXACT,
	COUNT_STOPPED, /* a counter is full, so the amounts are floors */

	/* These leave the amounts unknown. */
	COUNT_RESET,
	COUNT_VANISHED,
	COUNT_ABSENT,
	COUNT_STATE_COUNT,
};

struct counter_files;

struct reading {
	const struct counter_files *files; /* NULL if the port counts nothing */
	uint64_t values[NIC_MAX_PORTS][DIRECTION_COUNT]; /* from port 1 */
};

struct count {
	enum count_state state;
	enum unit unit;
	uint64_t amounts[DIRECTION_COUNT];
};

/* Of bytes if the port counts them, else of packets. */
struct reading counters_read(const struct nic *nic);
struct count counters_since(const struct nic *nic, struct reading start);

#endif
