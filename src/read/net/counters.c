/* SPDX-License-Identifier: BSD-2-Clause */
#include "read/net/counters.h"
#include "read/sysfs.h"

struct counter_files {
	const char *folder;
	/* What the second counts, if there is one, is added. */
	const char *names[DIRECTION_COUNT][2];
	enum unit unit;
	unsigned int scale;
	bool may_stop; /* at 32 bits, as InfiniBand's first counters do */
};

#define DRIVERS(unit, ...)                                                     \
	{                                                                      \
		"hw_counters", {__VA_ARGS__}, unit, 1, false                   \
	}

/* Best first. */
static const struct counter_files known_files[] = {
	{"counters",
	 {{"port_xmit_data"}, {"port_rcv_data"}},
	 UNIT_BYTES,
	 4,
	 true},
	/* efa and bnxt_re */
	DRIVERS(UNIT_BYTES, {"tx_bytes"}, {"rx_bytes"}),
	/* ionic */
	DRIVERS(UNIT_BYTES, {"tx_rdma_ucast_bytes"}, {"rx_rdma_ucast_bytes"}),
	/* irdma */
	DRIVERS(UNIT_BYTES, {"ip4OutOctets", "ip6OutOctets"},
		{"ip4InOctets", "ip6InOctets"}),
	/* erdma in Linux, and from its vendor */
	DRIVERS(UNIT_BYTES, {"tx_bytes_cnt"}, {"rx_bytes_cnt"}),
	DRIVERS(UNIT_BYTES, {"hw_tx_bytes_cnt"}, {"hw_rx_bytes_cnt"}),
	/* rxe */
	DRIVERS(UNIT_PACKETS, {"sent_pkts"}, {"rcvd_pkts"}),
};

static bool add_value(const struct nic *nic, int port, const char *folder,
		      const char *name, uint64_t *sum)
{
	struct reader reader = {0};
	struct span text;
	uint64_t value;
	char buf[32];

	text = sysfs_text(&reader, buf, sizeof(buf),
			  SYS_RDMA "/%s/ports/%d/%s/%s", nic->name, port,
			  folder, name);
	if (!span_take_number(&text, 10, UINT64_MAX - *sum, &value) || text.len)
		return false;
	*sum += value;
	return true;
}

static bool read_port(const struct nic *nic, int port,
		      const struct counter_files *files, uint64_t *values)
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		for (size_t i = 0; i < ARRAY_SIZE(files->names[way]); i++)
			if (files->names[way][i] &&
			    !add_value(nic, port, files->folder,
				       files->names[way][i], &values[way]))
				return false;
	return true;
}

static bool read_values(const struct nic *nic, struct reading *reading)
{
	for (int port = 1; port <= NIC_MAX_PORTS; port++)
		if (nic_uses_port(nic, port) &&
		    !read_port(nic, port, reading->files,
			       reading->values[port - 1]))
			return false;
	return nic->port >= 1 && nic->port <= NIC_MAX_PORTS;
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

/* False if a counter went back or jumped: no link moves 2^63 bytes. */
static bool add_steps(const struct counter_files *files, const uint64_t *start,
		      const uint64_t *end, struct count *count)
{
	for (enum direction way = 0; way < DIRECTION_COUNT; way++) {
		uint64_t steps = end[way] - start[way];

		if (end[way] < start[way] ||
		    steps > (INT64_MAX - count->amounts[way]) / files->scale)
			return false;
		if (files->may_stop && end[way] == UINT32_MAX)
			count->state = COUNT_STOPPED;
		count->amounts[way] += steps * files->scale;
	}
	return true;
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

	for (size_t i = 0; i < NIC_MAX_PORTS; i++)
		if (!add_steps(files, start.values[i], end.values[i], &count))
			return (struct count){COUNT_RESET, count.unit, {0}};
	return count;
}
