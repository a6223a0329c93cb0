/* SPDX-License-Identifier: BSD-2-Clause */
/* What is compared of a machine: small, and the same from any process. */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_PROFILE_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_PROFILE_H

#include "model/machine.h"

#define NO_PART SIZE_MAX

/* 0 is unknown, and where there is a better value it is the greater. */
enum fact {
	FACT_MODEL,
	FACT_STATE,
	FACT_LINK_LAYER,
	FACT_MEMBERS_UP, /* one more than a bond has */
	FACT_MBPS,
	FACT_RATE, /* that speed as the first release saw it */
	FACT_ADDRESS,
	FACT_PCIE_LANES,
	FACT_PCIE_MTS,
	FACT_UPLINK, /* see uplink_of_fact() */
	FACT_COUNT,
};

enum part_state {
	STATE_DOWN = 1,
	STATE_EXCLUDED,
	STATE_UP,
};

/* A plan rests on facts that the first release did not capture. */
enum knowledge {
	FIRST_RELEASE,
	EVERY_FACT,
	KNOWLEDGE_COUNT,
};

enum rail_sign {
	BY_IP_SUBNET,
	BY_IB_PREFIX, /* held as the first 64 bits of an IPv6 address */
	RAIL_SIGN_COUNT,
};

/* A GPU, or a NIC with its virtual functions. */
struct profile_part {
	char name[NIC_NAME_SIZE]; /* "GPU 3" counts in PCI order */
	bool is_gpu;
	pci_addr_t addr;
	pci_addr_t root, uplink;

	/* A digest of its path without the bus numbers, which can shift. */
	uint32_t slot;
	uint32_t facts[FACT_COUNT];

	/* A GPU's first NIC, or a NIC's first owner; else NO_PART. */
	size_t partner[KNOWLEDGE_COUNT];
	struct subnet rails[RAIL_SIGN_COUNT]; /* of family 0 if unknown */
};

struct profile {
	struct profile_part *parts; /* in PCI order */
	size_t count, gpu_count, numa_count;
	enum gpu_vendor vendor;
	enum knowledge knowledge;
};

void profile_make(struct profile *profile, const struct machine *machine);
void profile_free(struct profile *profile);

/* The partner that the profile's own knowledge gives, or NULL. */
const struct profile_part *partner_of(const struct profile *profile,
				      const struct profile_part *part);

struct pcie_link uplink_of_fact(uint32_t fact);

/* Whether both know the fact, and disagree. */
bool fact_differs(const struct profile_part *a, const struct profile_part *b,
		  enum fact fact);

struct profile_text {
	char text[128];
};

/* As in "8 GPUs (10de:2330) and 12 NICs (15b3:1021)". */
struct profile_text profile_text(const struct profile *profile);
struct profile_text model_text(uint32_t model);

#endif
