/* SPDX-License-Identifier: BSD-2-Clause */
/* The model as a file.  docs/formats.md describes it. */
#ifndef NICAFF_UTIL_COMMON_CAPTURE_CAPTURE_H
#define NICAFF_UTIL_COMMON_CAPTURE_CAPTURE_H

#include "common/common.h"
#include "model/fields.h"

#define CAPTURE_FORMAT "nicaff-capture"
#define CAPTURE_VERSION 1

#define CAPTURE_MAX_MIB 16

/* What a file that was refused seems to be. */
enum capture_guess {
	GUESS_NOTHING,
	GUESS_CAPTURE,
	GUESS_OTHER_JSON,
};

struct capture_error {
	char text[320];
	enum capture_guess guess;
};

/*
 * These fill an empty machine and process, which the caller frees even on
 * failure.  They return 0, a resource error, or -FI_EINVAL with the
 * cause in error.
 */
int capture_parse(struct file_text *text, struct machine *machine,
		  struct process *process, struct capture_error *error);

/* "-" is standard input.  The file may be gzipped. */
int capture_load(const char *path, struct machine *machine,
		 struct process *process, struct capture_error *error);

/*
 * Where a name holds a MAC address or a GUID, as enx0c42a1b2c3d4 does.  A
 * capture has a number in its place.  Empty if there is none.
 */
struct span hardware_address_in(const char *name);

/* As in "15b3:1021". */
struct sentence model_text(uint32_t model);

/* Without whatever would identify the machine.  The caller frees it. */
char *capture_text(const struct machine *machine, const struct process *process,
		   bool with_subnets);

/*
 * Clears the host's bits.  Returns false where the rest would still give the
 * host away, and for a link-local subnet, which every link has.
 */
bool subnet_without_host(const struct subnet *address, struct subnet *subnet);

/* As subnet_without_host(), for what may have been cleared before. */
bool subnet_of_network(const struct subnet *address, struct subnet *subnet);

int subnet_compare(const struct subnet *a, const struct subnet *b);

struct sentence subnet_text(const struct subnet *subnet);

#endif
