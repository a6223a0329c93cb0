/* SPDX-License-Identifier: BSD-2-Clause */
/* What is compared of a machine: small, and the same from any process. */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_PROFILE_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_PROFILE_H

#include "base/text.h"
#include "model/fields.h"

#define NO_PART SIZE_MAX
#define MAX_FACTS 16

/* How many nodes it takes for one that is like none of them to be odd. */
#define MANY_NODES 3

enum part_type {
	TYPE_NIC, /* with its virtual functions */
	TYPE_GPU,
	TYPE_NODE,
	TYPE_COUNT,
};

/* A compared row of the table of fields.  A PCIe link gives two. */
struct fact {
	const struct field *field;
	const char *key; /* its own, or that of the record that has it */
	size_t offset;
	bool is_lanes;
};

enum rail_sign {
	BY_IB_PREFIX,
	BY_IP_SUBNET,
	RAIL_SIGN_COUNT,
};

struct profile_part {
	char name[NIC_NAME_SIZE]; /* "GPU 3" counts in PCI order */
	enum part_type type;
	bool excluded, inaccessible;
	pci_addr_t addr, root, uplink;
	uint32_t slot; /* a digest of its path, less the buses, which can shift
			*/
	uint32_t facts[MAX_FACTS];    /* see facts_of(); 0 if unknown */
	size_t partner;		      /* a GPU's first NIC, a NIC's first GPU */
	char *rails[RAIL_SIGN_COUNT]; /* NULL if unknown */
};

struct profile {
	struct profile_part *parts; /* the GPUs and NICs, in PCI order */
	size_t count, gpu_count;
	struct profile_part node;
	enum gpu_vendor vendor;

	/* A later release captures more facts, and may plan otherwise by them.
	 */
	unsigned int knowledge;
};

static inline uint32_t digest_add(uint32_t digest, uint32_t value)
{
	return (digest + value + 1) * 16777619U;
}

/* The list ends with a fact that has no field. */
const struct fact *facts_of(enum part_type type);

void profile_make(struct profile *profile, const struct machine *machine);
void profile_free(struct profile *profile);

/* Whether both know the fact, and disagree. */
bool fact_differs(const struct profile_part *a, const struct profile_part *b,
		  size_t fact);

/* Greater for the better value, and 0 for none.  It is its own inverse. */
uint32_t fact_merit(const struct fact *fact, uint32_t value);

uint32_t part_model(const struct profile_part *part);

/* Empty for a name made of a GUID, which says nothing on another node. */
const char *part_fixed_name(const struct profile_part *part);

/* As in "8 GPUs (10de:2330) and 12 NICs (15b3:1021)". */
struct sentence profile_text(const struct profile *profile);

#endif
