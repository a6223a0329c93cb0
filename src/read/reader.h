/* SPDX-License-Identifier: BSD-2-Clause */
/* What all the sources of facts share. */
#ifndef NICAFF_READ_READER_H
#define NICAFF_READ_READER_H

#include "base/array.h"
#include "base/report.h"
#include "model/machine.h"
#include "model/process.h"

/*
 * A file that is missing, unreadable or nonsense leaves its fact unknown.  But
 * a process that is short of memory or of file descriptors has learnt nothing:
 * the error is kept here, and voids all that was read.
 */
struct reader {
	struct machine *machine;
	struct process *process;
	struct reports *reports;
	int resource_error; /* a negative errno, or 0 */
	int folder;	    /* between sysfs_enter() and sysfs_leave() */
};

/* Keeps err, a negative errno or 0, if it is a resource error. */
void reader_note(struct reader *reader, int err);

/* Returns the pointer, and notes a resource error if it is NULL. */
void *reader_need(struct reader *reader, void *pointer);

#define READER_PUSH(reader, array, count)                                      \
	reader_need(reader, ARRAY_PUSH(array, count))

/* The sources, one file each. */
void read_addresses(struct reader *reader);
void read_devices(struct reader *reader);
void read_data_direct(struct reader *reader);
void read_numas(struct reader *reader);
void read_numbering(struct reader *reader);

#endif
