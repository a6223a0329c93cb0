/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * How a node differs from the usual one, for compare and check --expect.  What
 * either side does not know is no difference.
 */
#ifndef NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H
#define NICAFF_UTIL_COMMON_DIFFERENCE_DIFFERENCE_H

#include "common/capture/capture.h"

/* profile.c: what is compared: small, and the same from any process. */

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
	uint32_t slot; /* a digest of its path, less the shifting buses */
	uint32_t facts[MAX_FACTS];    /* see facts_of(); 0 if unknown */
	size_t partner;		      /* a GPU's first NIC, a NIC's first GPU */
	char *rails[RAIL_SIGN_COUNT]; /* NULL if unknown */
};

struct profile {
	struct profile_part *parts; /* the GPUs and NICs, in PCI order */
	size_t count, gpu_count;
	struct profile_part node;
	enum gpu_vendor vendor;

	/* A later release captures more, and may plan otherwise by it. */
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

/* match.c: which card of one machine is which of another. */

struct match {
	const struct profile *usual, *node;

	/* Indexes into the other profile's parts, or NO_PART. */
	size_t *in_node;  /* for each of the usual parts */
	size_t *in_usual; /* for each of the node's */
	size_t in_place;  /* how many pairs are in like slots, and in order */

	json_t *differences; /* those found, as {id, problem, cost, loss} */
};

struct match match_make(const struct profile *usual,
			const struct profile *node);
void match_free(struct match *match);

/* The node's part in a usual one's place, or NULL. */
const struct profile_part *counterpart(const struct match *match, size_t usual);

/* Whether they are builds of one design, whatever has failed in either. */
bool match_is_of_a_kind(const struct match *match);

/* files.c: the captures in some files and folders. */

struct node_file {
	char *path;
	char *name; /* the node's */
	bool in_folder;
	struct profile profile;
};

struct node_files {
	struct node_file *items; /* those that were read, by name */
	size_t count;

	/* The other files, as arrays of {node, file, problem}. */
	json_t *unreadable, *skipped;
	json_t *hosts; /* how many files there are of each name */
};

/* The paths end with NULL.  The overrides apply to every machine. */
struct node_files node_files_read(char *const *paths,
				  const struct overrides *overrides);
void node_files_free(struct node_files *files);

/* Says on standard error why each unreadable file is so. */
void node_files_complain(const struct node_files *files);

/* difference.c, rails.c and expected.c */

struct difference_kind {
	const char *id;
	const char *effect; /* on a GPU or the node; NULL for a link's share */
	const char *remedy;
};

/* NULL for an unknown id. */
const struct difference_kind *difference_kind(const char *id);

/* The usual part, which may be the whole node, tells who bears the cost. */
void difference_add(struct match *match, const char *id,
		    const struct profile_part *usual, struct sentence problem);

/* Adds all but those of the rails. */
void differences_find(struct match *match);

/* The node's subnet in the place of a usual NIC that is a rail, or NULL. */
const char *rail_at(const struct match *match, size_t place,
		    enum rail_sign sign);

/* How much another node's subnets say of what this one's should be. */
enum rails_trust {
	TRUST_PLACES,  /* a subnet that it has belongs on that rail */
	TRUST_IF_NEAR, /* all of them, if the two share at least half */
	TRUST_ALL,
};

/* Both are matches with one usual node. */
void differences_add_rails(struct match *match, const struct match *peer,
			   enum rail_sign sign, enum rails_trust trust);

/* Of the good nodes of the node's kind, the one most like it; else count. */
size_t profile_find_nearest(const struct profile *const *good, size_t count,
			    const struct profile *node);

/*
 * Those from the nearest capture in a file or a folder; none without NICs.
 * Exits with EXIT_USAGE if the capture of the node's kind may be unreadable.
 */
json_t *differences_from_expected(const char *path,
				  const struct machine *machine,
				  const struct overrides *overrides);

#endif
