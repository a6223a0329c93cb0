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
#include <dirent.h>
#include <fcntl.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "reach/reach.h"

#define FILE_PREFIX "reach."
#define COMMON_FILE FILE_PREFIX "token"
#define STEP_START "start"
#define STEP_LOST "lost"
#define MAX_LETTER_MIB 1

struct path {
	char text[PATH_MAX + sizeof(struct sentence)];
};

static int fail(const struct meeting *meeting, const char *verb, int error)
{
	wait_clear_progress();
	warnx("cannot %s %s: %s; give a folder that every node shares and may "
	      "write in",
	      verb, printable(meeting->folder).text, strerror(error));
	return -error;
}

static struct path path_of(const struct meeting *meeting, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path), "%s/%s", meeting->folder, name);
	return path;
}

struct sentence meeting_file_name(const struct meeting *meeting,
				  const struct meeting_id *id, const char *step)
{
	return sentence(FILE_PREFIX "%s.%s.%s", meeting->token.text, step,
			id->text);
}

static struct path letter_path(const struct meeting *meeting,
			       const struct meeting_id *id, const char *step)
{
	return path_of(meeting, meeting_file_name(meeting, id, step).text);
}

int meeting_complain_of(const struct meeting *meeting, const char *name)
{
	wait_clear_progress();
	warnx("%s/%s is damaged, or from another version; run again",
	      printable(meeting->folder).text, name);
	return -EBADMSG;
}

/* By way of a draft, so that no reader sees a part.  It frees the value. */
static int write_file(const struct meeting *meeting, const char *name,
		      json_t *value)
{
	struct path draft = path_of(
		meeting, sentence(FILE_PREFIX "%s", meeting->id.text).text);
	FILE *file = fopen(draft.text, "wxe");
	int ret = 0;

	if (!file || (json_dumpf(value, file, JSON_COMPACT) | fclose(file)) ||
	    rename(draft.text, path_of(meeting, name).text)) {
		ret = fail(meeting, "write in", errno);
		unlink(draft.text);
	}
	json_decref(value);
	return ret;
}

static int read_file(const struct meeting *meeting, const char *name,
		     json_t **value)
{
	struct file_text text = {0};
	int folder, ret;

	/* This makes NFS forget that a file was absent, or another. */
	folder = open(meeting->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder >= 0)
		close(folder);

	ret = file_read(path_of(meeting, name).text, MAX_LETTER_MIB, &text);
	*value = ret ? NULL : json_loadb(text.data, text.len, 0, NULL);
	free(text.data);
	return ret == -ENOENT || ret == -ESTALE ? -ENOENT : 0;
}

int meeting_send(const struct meeting *meeting, const struct meeting_id *id,
		 const char *step, json_t *letter)
{
	return write_file(meeting, meeting_file_name(meeting, id, step).text,
			  letter);
}

int meeting_receive(const struct meeting *meeting, const struct meeting_id *id,
		    const char *step, json_t **letter)
{
	struct sentence name = meeting_file_name(meeting, id, step);
	int ret = read_file(meeting, name.text, letter);

	if (*letter)
		unlink(path_of(meeting, name.text).text);
	return ret;
}

int meeting_open(struct meeting *meeting, const char *folder)
{
	uint64_t id;

	*meeting = (struct meeting){.folder = folder};
	if (getentropy(&id, sizeof(id)))
		return fail(meeting, "draw a random name for", errno);
	snprintf(meeting->id.text, sizeof(meeting->id.text), "%016" PRIx64, id);
	if (mkdir(folder, 0777) && errno != EEXIST)
		return fail(meeting, "make", errno);
	if (access(folder, W_OK))
		return fail(meeting, "write in", errno);
	return 0;
}

bool meeting_is_reporter(const struct meeting *meeting)
{
	return !strcmp(meeting->id.text, meeting->token.text);
}

/* An id goes into paths. */
static bool parse_id(const char *text, struct meeting_id *id)
{
	if (strspn(text, "0123456789abcdef") != MEETING_ID_DIGITS ||
	    text[MEETING_ID_DIGITS])
		return false;
	memcpy(id->text, text, sizeof(id->text));
	return true;
}

/* The hello is gone if its reporter has begun, and the node then stays. */
static bool move_hello(struct meeting *meeting, struct meeting_id token)
{
	struct meeting moved = *meeting;

	moved.token = token;
	if (rename(letter_path(meeting, &meeting->id, STEP_HELLO).text,
		   letter_path(&moved, &meeting->id, STEP_HELLO).text))
		return false;
	meeting->token = token;
	return true;
}

/* Returns 1 after a later node has become the reporter. */
static int follow_reporter(struct meeting *meeting)
{
	const char *text, *name;
	struct meeting_id token;
	json_t *common;
	int ret = 0;

	if (read_file(meeting, COMMON_FILE, &common))
		return 0;
	if (json_unpack(common, "{s:s, s:s}", "token", &text, "node", &name) ||
	    !parse_id(text, &token)) {
		ret = meeting_complain_of(meeting, COMMON_FILE);
	} else if (strcmp(token.text, meeting->token.text) != 0 &&
		   move_hello(meeting, token)) {
		span_copy(span_of(name), meeting->reporter, NODE_NAME_SIZE);
		ret = 1;
	}
	json_decref(common);
	return ret;
}

static int list_members(struct meeting *meeting)
{
	struct sentence prefix = meeting_file_name(
		meeting, &(struct meeting_id){""}, STEP_HELLO);
	DIR *folder = opendir(meeting->folder);
	size_t length = strlen(prefix.text);
	const struct dirent *entry;
	struct meeting_id id;

	if (!folder)
		return fail(meeting, "list", errno);
	free(meeting->members);
	meeting->members = NULL;
	meeting->member_count = 0;
	while ((entry = readdir(folder)))
		if (!strncmp(entry->d_name, prefix.text, length) &&
		    parse_id(entry->d_name + length, &id))
			APPEND(meeting->members, meeting->member_count) = id;
	closedir(folder);
	return 0;
}

int meeting_start(const struct meeting *meeting)
{
	return meeting_send(meeting, &meeting->token, STEP_START,
			    json_object());
}

static int arrive(struct meeting *meeting, const char *name, json_t *hello)
{
	int ret = write_file(meeting, COMMON_FILE,
			     json_pack("{s:s, s:s}", "token", meeting->id.text,
				       "node", name));

	meeting->token = meeting->id;
	return ret ? ret :
		     meeting_send(meeting, &meeting->id, STEP_HELLO,
				  json_incref(hello));
}

int meeting_join(struct meeting *meeting, const char *name, json_t *hello,
		 size_t count, double seconds)
{
	struct wait wait = wait_start(seconds);
	int ret = arrive(meeting, name, hello);

	/* The last to come waits for the rest, unless a later one comes. */
	while (!ret && !(ret = follow_reporter(meeting))) {
		ret = list_members(meeting);
		if (ret || meeting->member_count >= count ||
		    !wait_more(&wait, "%zu of %zu nodes have come",
			       meeting->member_count, count))
			return ret;
	}
	while (ret >= 0) {
		if (ret)
			wait_extend(&wait, 2 * seconds);
		if (!access(letter_path(meeting, &meeting->token, STEP_START)
				    .text,
			    F_OK) ||
		    !wait_more(&wait, "waiting for %zu nodes", count))
			return 0;
		ret = follow_reporter(meeting);
	}
	return ret;
}

bool meeting_take_over(const struct meeting *meeting)
{
	struct path path = letter_path(meeting, &meeting->token, STEP_LOST);
	int fd = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	bool first = fd >= 0 || errno != EEXIST;

	if (fd >= 0)
		close(fd);
	return first;
}

void meeting_close(struct meeting *meeting)
{
	if (meeting_is_reporter(meeting)) {
		unlink(path_of(meeting, COMMON_FILE).text);
		unlink(letter_path(meeting, &meeting->token, STEP_START).text);
	}
	free(meeting->members);
}
