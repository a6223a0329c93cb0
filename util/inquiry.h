/* SPDX-License-Identifier: BSD-2-Clause */
/* One run of the command: its options, and the node that they lead to. */
#ifndef NICAFF_UTIL_INQUIRY_H
#define NICAFF_UTIL_INQUIRY_H

#include "context.h"
#include "options.h"

struct inquiry {
	struct options options;
	struct context context;
	bool plugin_attached;
};

/* Reads the settings. */
void inquiry_start(struct inquiry *inquiry);

/*
 * Reads the whole node, from the machine or the capture.  Exits if the capture
 * is bad; returns false, without a message, if there is no RDMA device.
 */
bool inquiry_read_node(struct inquiry *inquiry);

/* The same, but exits with a message if there is no RDMA device. */
void inquiry_need_node(struct inquiry *inquiry);

/* Tells someone at a terminal that the plugin would not follow the choice. */
void inquiry_note_idle_plugin(const struct inquiry *inquiry);

/* Both exit when memory has run out, and else return their argument. */
void *need_memory(void *pointer);
int unless_out_of_memory(int ret);

#endif
