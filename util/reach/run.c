/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Four letters pass between each node and the reporter, which also writes to
 * itself: the node's hello, its sides in the ring, its arrivals, and the exit
 * status.  Each wait outlasts the one whose end it awaits.
 */
#include "reach/reach.h"

#define STEP_SIDES "sides"
#define STEP_ARRIVALS "arrivals"
#define STEP_STATUS "status"

struct run {
	const struct reach_request *request;
	struct meeting *meeting;
	struct verdict verdict;
	struct node *nodes; /* the reporter's: one for each member */
	struct node neighbours[SIDE_COUNT];
};

static void add_damaged(struct run *run, size_t member, const char *step)
{
	const struct meeting *meeting = run->meeting;

	verdict_add(&run->verdict, CAUSE_DAMAGED_FILE, run->nodes[member].name,
		    NULL,
		    meeting_file_name(meeting, &meeting->members[member], step)
			    .text);
}

static json_t *sides_to_json(const struct node *node)
{
	json_t *sides = json_array();

	for (enum side side = 0; side < SIDE_COUNT && node->sides[side]; side++)
		json_append(sides, node_to_json(node->sides[side]));
	return sides;
}

static int form_ring(struct run *run)
{
	const struct meeting *meeting = run->meeting;
	size_t count = meeting->member_count;
	int ret = 0;

	need_memory(ARRAY_NEW(run->nodes, count));
	for (size_t i = 0; i < count; i++) {
		json_t *hello;

		meeting_receive(meeting, &meeting->members[i], STEP_HELLO,
				&hello);
		if (!node_from_json(&run->nodes[i], hello))
			add_damaged(run, i, STEP_HELLO);
		json_decref(hello);
	}
	verdict_judge_absence(&run->verdict, run->nodes, count,
			      run->request->node_names);
	verdict_form_ring(&run->verdict, run->nodes, count);
	for (size_t i = 0; i < count && !ret; i++)
		ret = meeting_send(run->meeting, &meeting->members[i],
				   STEP_SIDES, sides_to_json(&run->nodes[i]));
	return ret ? ret : meeting_start(meeting);
}

/* Returns whether the member's letter has come. */
static bool take_arrivals(struct run *run, size_t member)
{
	json_t *letter;

	if (meeting_receive(run->meeting, &run->meeting->members[member],
			    STEP_ARRIVALS, &letter))
		return false;
	if (run->nodes[member].sides[SIDE_SELF] &&
	    !node_set_arrivals(&run->nodes[member],
			       json_string_value(json_array_get(letter, 0))))
		add_damaged(run, member, STEP_ARRIVALS);
	json_decref(letter);
	return true;
}

static void gather_arrivals(struct run *run, const struct wait *wait)
{
	size_t count = run->meeting->member_count, left;
	bool *done;

	need_memory(ARRAY_NEW(done, count));
	do {
		left = 0;
		for (size_t i = 0; i < count; i++) {
			done[i] = done[i] || !*run->nodes[i].name ||
				  take_arrivals(run, i);
			left += !done[i];
		}
	} while (left && wait_more(wait, "%zu of %zu nodes have finished",
				   count - left, count));
	for (size_t i = 0; i < count; i++)
		if (!done[i])
			verdict_add(&run->verdict, CAUSE_SILENT,
				    run->nodes[i].name, NULL, NULL);
	free(done);
}

/* A launcher may end the job as soon as any node exits, so this flushes. */
static int report(struct run *run)
{
	wait_clear_progress();
	verdict_print(&run->verdict, run->request->variable,
		      run->request->json);
	fflush(stdout);
	return verdict_outcome(&run->verdict) == OUTCOME_FAILED ? EXIT_FAILURE :
								  EXIT_SUCCESS;
}

static int conclude(struct run *run, const struct wait *wait)
{
	struct meeting *meeting = run->meeting;
	int status, ret = 0;

	gather_arrivals(run, wait);
	verdict_judge_arrivals(&run->verdict, run->nodes,
			       meeting->member_count);
	status = report(run);
	for (size_t i = 0; i < meeting->member_count && !ret; i++)
		ret = meeting_send(run->meeting, &meeting->members[i],
				   STEP_STATUS, json_pack("[i]", status));
	return ret;
}

static int complain_of_damage(const struct run *run, const char *step)
{
	const struct meeting *meeting = run->meeting;

	return meeting_complain_of(
		meeting, meeting_file_name(meeting, &meeting->id, step).text);
}

/* Returns -ETIME if the reporter has fallen silent. */
static int await(const struct run *run, const char *step,
		 const struct wait *wait, json_t **letter)
{
	const struct meeting *meeting = run->meeting;
	int ret;

	do {
		ret = meeting_receive(meeting, &meeting->id, step, letter);
	} while (ret && wait_more(wait, "waiting for the report of %s",
				  printable(meeting->reporter).text));
	return ret ? -ETIME : 0;
}

static int take_sides(struct run *run, struct node *self)
{
	json_t *sides;
	int ret = await(run, STEP_SIDES, &(struct wait){0}, &sides);
	size_t count = json_array_size(sides);
	bool sound = json_is_array(sides) && count <= SIDE_COUNT;

	for (size_t side = 0; sound && side < count; side++) {
		self->sides[side] = &run->neighbours[side];
		sound = node_from_json(self->sides[side],
				       json_array_get(sides, side)) &&
			self->sides[side]->rails == self->rails;
	}
	json_decref(sides);
	return ret || sound ? ret : complain_of_damage(run, STEP_SIDES);
}

/* Returns the exit status, or a negative errno. */
static int take_status(struct run *run, const struct wait *wait)
{
	json_t *letter;
	int status, ret = await(run, STEP_STATUS, wait, &letter);

	if (!ret && json_unpack(letter, "[i]", &status))
		ret = complain_of_damage(run, STEP_STATUS);
	json_decref(letter);
	return ret ? ret : status != EXIT_SUCCESS;
}

static int probe_and_report(struct run *run, struct node *self,
			    struct probe *probe)
{
	struct meeting *meeting = run->meeting;
	double seconds = run->request->seconds;
	struct wait for_arrivals = wait_start(2 * seconds);
	struct wait for_status = wait_start(3 * seconds);
	int ret = take_sides(run, self);

	if (!ret && self->sides[SIDE_SELF])
		probe_run(probe, &meeting->token, seconds);
	if (!ret)
		ret = meeting_send(run->meeting, &meeting->id, STEP_ARRIVALS,
				   json_pack("[s?]", self->arrivals));
	if (!ret && meeting_is_reporter(meeting))
		ret = conclude(run, &for_arrivals);
	return ret ? ret : take_status(run, &for_status);
}

int reach_run(const struct reach_request *request, struct meeting *meeting,
	      struct node *self, struct probe *probe)
{
	struct run run = {.request = request,
			  .meeting = meeting,
			  .verdict = {.expected = request->node_count,
				      .names = json_array()}};
	json_t *hello = node_to_json(self);
	int ret;

	ret = meeting_join(meeting, self->name, hello, request->node_count,
			   request->seconds);
	json_decref(hello);
	if (!ret && meeting_is_reporter(meeting))
		ret = form_ring(&run);
	if (!ret)
		ret = probe_and_report(&run, self, probe);
	if (ret == -ETIME && meeting_take_over(meeting)) {
		verdict_add(&run.verdict, CAUSE_SILENT, meeting->reporter, NULL,
			    "it was to write the report");
		report(&run);
	}
	wait_clear_progress();

	probe_close(probe);
	for (size_t i = 0; run.nodes && i < meeting->member_count; i++)
		node_free(&run.nodes[i]);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		node_free(&run.neighbours[side]);
	free(run.nodes);
	verdict_free(&run.verdict);
	return ret ? EXIT_FAILURE : EXIT_SUCCESS;
}
