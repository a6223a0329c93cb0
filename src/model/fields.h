/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The model's facts as tables, by which captures are written, read and
 * compared.  A new fact is a member of the model, its reader, and a row.
 */
#ifndef NICAFF_MODEL_FIELDS_H
#define NICAFF_MODEL_FIELDS_H

#include "model/machine.h"
#include "model/process.h"

/* A fact that a capture lacks is 0 or empty, unless its type says otherwise. */
enum field_type {
	FIELD_FLAG,
	FIELD_NUMBER,	     /* of 32 or 64 bits */
	FIELD_ID,	     /* an int, or UNKNOWN */
	FIELD_WORD,	     /* an enum */
	FIELD_MODEL,	     /* see PCI_MODEL() */
	FIELD_PCI,	     /* a pci_addr_t, or PCI_NONE */
	FIELD_PREFIX,	     /* a NIC's GID prefix */
	FIELD_PREFIX_NUMBER, /* the same, as a number that names no network */
	FIELD_LINK,	     /* a struct pcie_link */
	FIELD_NAME,	     /* an array of char */
	FIELD_PROVIDER,	     /* a pointer to its name */
	FIELD_CPUS,	     /* a struct cpuset */
	FIELD_PATH,	     /* that of a struct place */
	FIELD_SUBNET,	     /* a struct subnet */
	FIELD_RECORD,	     /* a struct; there is none if its first row is 0 */
};

/* Whether a node that differs from the usual one in a fact is the worse. */
enum comparison {
	NOT_COMPARED,
	ANY_WILL_DO,
	MUST_BE_EQUAL,
	MORE_IS_BETTER,
	LESS_IS_BETTER,
};

/* A table ends with a row that has no key. */
struct field {
	const char *key;
	size_t offset, size;
	size_t max; /* a number's greatest value, or how many words there are */
	const char *const *words;
	const struct field *rows; /* a record's table */

	/* If not 0, the member points to a list of this type and size. */
	size_t max_count, count_offset;

	enum field_type type;
	bool required;	 /* every release has captured it */
	bool sparse;	 /* an integer or a name that is left out if 0 */
	bool is_address; /* captured only on request */

	/* For an integer, a link or a list's length, of which 0 is unknown. */
	enum comparison compared;
	const char *difference; /* the id under which it is reported */
};

extern const struct field machine_fields[], process_fields[];
extern const struct field nic_fields[], gpu_fields[];

/* For integers, given the member itself.  An empty name reads as 0. */
uint64_t field_get(const struct field *field, const void *value);
void field_set(const struct field *field, void *value, uint64_t number);

#endif
