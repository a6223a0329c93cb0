/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Nodes that know nothing of each other meet in a shared folder.
 *
 * Each draws a random id, and on arrival writes it to one common file.  What a
 * node reads there afterwards is therefore of this run, whatever the clocks
 * say.  The id that stays is the run's token, and its node the reporter.
 *
 * Every other file is a letter between one node and the reporter, named after
 * the token, that node's id and a step.  Its reader removes it.
 */
#ifndef NICAFF_UTIL_REACH_MEETING_H
#define NICAFF_UTIL_REACH_MEETING_H

#include <jansson.h>
#include <limits.h>
#include <stdbool.h>

#include "base/text.h"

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

/* Says what is wrong. */
int meeting_send(const struct meeting *meeting, const struct meeting_id *id,
		 const char *step, const json_t *letter);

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

#endif
