/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/net/counters.h"
#include "read/sysfs.h"

struct counter_files {
	const char *folder;
	const char *names[DIRECTION_COUNT];
	enum unit unit;
	unsigned int scale;
	bool may_stop; /* at 32 bits, as InfiniBand's first counters do */
};

/* Best first.  hw_counters has the driver's own names: EFA's, then rxe's. */
static const struct counter_files known_files[] = {
	{"counters", {"port_xmit_data", "port_rcv_data"}, UNIT_BYTES, 4, true},
	{"hw_counters", {"tx_bytes", "rx_bytes"}, UNIT_BYTES, 1, false},
	{"hw_counters", {"sent_pkts", "rcvd_pkts"}, UNIT_PACKETS, 1, false},
};

static bool read_values(const struct nic *nic, struct reading *reading)
{
	struct reader reader = {0};

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		char buf[32];
		struct span text = sysfs_text(
			&reader, buf, sizeof(buf),
			SYS_RDMA "/%s/ports/%d/%s/%s", nic->name, nic->port,
			reading->files->folder, reading->files->names[way]);

		if (!span_take_number(&text, 10, UINT64_MAX,
				      &reading->values[way]) ||
		    text.len)
			return false;
	}
	return true;
}

struct reading counters_read(const struct nic *nic)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_files); i++) {
		struct reading reading = {.files = &known_files[i]};

		if (read_values(nic, &reading))
			return reading;
	}
	return (struct reading){0};
}

struct count counters_since(const struct nic *nic, struct reading start)
{
	const struct counter_files *files = start.files;
	struct reading end = {.files = files};
	struct count count = {.state = COUNT_EXACT};

	if (!files)
		return (struct count){.state = COUNT_ABSENT};
	count.unit = files->unit;
	if (!read_values(nic, &end))
		return (struct count){COUNT_VANISHED, count.unit, {0}};

	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		uint64_t steps = end.values[way] - start.values[way];

		/* No link moves 2^63 bytes, so that is a jump as well. */
		if (end.values[way] < start.values[way] ||
		    steps > INT64_MAX / files->scale)
			return (struct count){COUNT_RESET, count.unit, {0}};
		if (files->may_stop && end.values[way] == UINT32_MAX)
			count.state = COUNT_STOPPED;
		count.amounts[way] = steps * files->scale;
	}
	return count;
}
