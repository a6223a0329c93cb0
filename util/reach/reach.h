/* SPDX-License-Identifier: BSD-2-Clause */
/* The nodes meet, form a ring and probe, and one of them judges and reports. */
#ifndef NICAFF_UTIL_REACH_REACH_H
#define NICAFF_UTIL_REACH_REACH_H

#include <rdma/fabric.h>

#include "common/common.h"

/* wait.c: each wait has a deadline, and a line on the terminal. */

struct wait {
	double start, seconds;
};

struct wait wait_start(double seconds);

/* Moves the deadline to that long from now. */
void wait_extend(struct wait *wait, double seconds);

/* Shows the progress and sleeps a little, or returns false at the deadline. */
bool wait_more(const struct wait *wait, const char *fmt, ...) PRINTF_LIKE(2, 3);

/* Clears the line, before anything else is printed. */
void wait_clear_progress(void);

/* meeting.c */

#define MEETING_ID_DIGITS 16
#define NODE_NAME_SIZE (HOST_NAME_MAX + 1)

#define STEP_HELLO "hello"

struct meeting_id {
	char text[MEETING_ID_DIGITS + 1];
};

struct meeting {
	const char *folder;
	struct meeting_id id, token;
	char reporter[NODE_NAME_SIZE];

	/* The reporter's alone: who has come, itself included. */
	struct meeting_id *members;
	size_t member_count;
};

/* Those that return an int give 0 or a negative errno. */

/* Makes the folder if need be.  Says what is wrong. */
int meeting_open(struct meeting *meeting, const char *folder);

/*
 * Leaves the hello for the reporter.  The reporter returns when count nodes
 * have come, or after the seconds.  Any other returns after meeting_start(),
 * or after twice as long.  Says what is wrong.
 */
int meeting_join(struct meeting *meeting, const char *name, json_t *hello,
		 size_t count, double seconds);

/* Lets all go on together, however long their letters took to write. */
int meeting_start(const struct meeting *meeting);

bool meeting_is_reporter(const struct meeting *meeting);

/* Frees the letter, and says what is wrong. */
int meeting_send(const struct meeting *meeting, const struct meeting_id *id,
		 const char *step, json_t *letter);

/* -ENOENT until it is there.  A letter that cannot be read is NULL. */
int meeting_receive(const struct meeting *meeting, const struct meeting_id *id,
		    const char *step, json_t **letter);

/* For a message. */
struct sentence meeting_file_name(const struct meeting *meeting,
				  const struct meeting_id *id,
				  const char *step);

/* Says that the file of that name is damaged, and returns -EBADMSG. */
int meeting_complain_of(const struct meeting *meeting, const char *name);

/* True for the first of the run's nodes that asks. */
bool meeting_take_over(const struct meeting *meeting);

void meeting_close(struct meeting *meeting);

/* node.c: what a node tells of itself, and which pairs of NICs are tried. */

#define MAX_RAILS 128

/* The nodes form a ring.  In a ring of two, each has only a next one. */
enum side {
	SIDE_SELF,
	SIDE_NEXT,
	SIDE_PREVIOUS,
	SIDE_COUNT,
};

/* A pair that fails takes seconds, so those that tell most are tried first. */
enum stage {
	STAGE_RAIL,	 /* the same rail, on a neighbour */
	STAGE_NEXT_RAIL, /* the rail before or after */
	STAGE_ANY_RAIL,
	STAGE_NEVER, /* a NIC and itself, or one without an endpoint */
};

/* The largest message that has come; as a digit, since it goes into JSON. */
enum arrival {
	ARRIVED_NONE = '0',
	ARRIVED_SMALL,
	ARRIVED_LARGE,
};

struct node_nic {
	char name[NIC_NAME_SIZE];
	unsigned int mtu; /* 0 if unknown */
	uint8_t address[FI_NAME_MAX];
	size_t address_size; /* 0 if it has no endpoint */
	char error[96];	     /* why not */
};

/* Rail K joins every node's Kth NIC, in PCI order. */
struct node {
	char name[NODE_NAME_SIZE];
	struct node_nic *nics;
	size_t rails;
	struct node *sides[SIDE_COUNT]; /* NULL where there is none */
	char *arrivals;			/* by node_pair(); NULL until probed */
};

/* One direction: from a NIC of the node on some side, to one of this node. */
struct pair {
	enum side side;
	size_t from, to;
};

size_t node_pair_count(const struct node *node);
struct pair node_pair(const struct node *node, size_t index);
size_t node_pair_index(const struct node *node, struct pair pair);
enum stage node_pair_stage(const struct node *node, struct pair pair);

/* The name and the NICs. */
json_t *node_to_json(const struct node *node);

/* These return false for a damaged value.  The caller frees the node anyway. */
bool node_from_json(struct node *node, json_t *value);
bool node_set_arrivals(struct node *node, const char *digits);

void node_free(struct node *node);

/* probe.c: real messages, from each NIC to its siblings and neighbours. */

struct probe;

/*
 * Opens an endpoint on each of the node's NICs, which are the machine's, and
 * fills in its address or the error.
 */
struct probe *probe_open(struct node *node, const struct machine *machine,
			 const char *provider);

/*
 * Sends to the node's sides, and sets its arrivals when all have come or the
 * seconds are over.  The endpoints serve the neighbours until probe_close().
 */
void probe_run(struct probe *probe, const struct meeting_id *token,
	       double seconds);

void probe_close(struct probe *probe);

/* verdict.c: the reporter's judgement of what the nodes have told it. */

/* In the order of the report. */
enum cause {
	CAUSE_ABSENT,
	CAUSE_SILENT,
	CAUSE_DAMAGED_FILE,
	CAUSE_REPEATED_NODE,
	CAUSE_OTHER_NICS,
	CAUSE_NO_ENDPOINT,
	CAUSE_OTHER_MTU,
	CAUSE_DEAD_LINK,
	CAUSE_CROSSED_CABLES,
	CAUSE_LARGE_LOST,

	/* These mean isolated rails, which are no fault. */
	CAUSE_RAILS_APART,
	CAUSE_SIBLINGS_APART,
	CAUSE_COUNT,
};

/* The texts are safe to print, and empty where they do not apply. */
struct reach_finding {
	enum cause cause;
	char node[NODE_NAME_SIZE];
	char nic[NIC_NAME_SIZE];
	struct sentence detail;
};

enum outcome {
	OUTCOME_CONNECTED,
	OUTCOME_ISOLATED,
	OUTCOME_FAILED,
};

struct verdict {
	size_t expected;
	json_t *names; /* of the nodes in the ring */
	size_t rails;
	struct reach_finding *findings;
	size_t finding_count;
};

/* Any text may be NULL. */
void verdict_add(struct verdict *verdict, enum cause cause, const char *node,
		 const char *nic, const char *detail);

/* Who of those expected has not come.  Without names, only how many. */
void verdict_judge_absence(struct verdict *verdict, const struct node *nodes,
			   size_t count, json_t *expected_names);

/*
 * Judges what the nodes say of themselves, and links those that are alike into
 * a ring.  A node without a name is left out.
 */
void verdict_form_ring(struct verdict *verdict, struct node *nodes,
		       size_t count);

/* Judges the arrivals of the nodes that have sent theirs. */
void verdict_judge_arrivals(struct verdict *verdict, const struct node *nodes,
			    size_t count);

enum outcome verdict_outcome(const struct verdict *verdict);
void verdict_free(struct verdict *verdict);

/* report.c */

/* The variable is the one for the rails.  It sorts the findings. */
void verdict_print(struct verdict *verdict, const char *variable, bool as_json);

/* run.c: one node's part, from the meeting to the result. */

struct reach_request {
	size_t node_count;
	json_t *node_names; /* as the keys of an object; or NULL */
	double seconds;	    /* for the meeting, and again for the probe */
	bool json;
	const char *variable; /* the one for the rails */
};

/* Closes the probe.  Returns the exit status. */
int reach_run(const struct reach_request *request, struct meeting *meeting,
	      struct node *self, struct probe *probe);

#endif
