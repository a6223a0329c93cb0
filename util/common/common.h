/* SPDX-License-Identifier: BSD-2-Clause */
/* The helpers that every command has, and the libraries that they rest on. */
#ifndef NICAFF_UTIL_COMMON_COMMON_H
#define NICAFF_UTIL_COMMON_COMMON_H

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "policy/plan.h"

#define EXIT_USAGE 2

/* fatal.c: the command, unlike the plugin, gives up when it runs short. */

/* Both say so and give up on a resource error, else return their argument. */
void *need_memory(void *pointer);
int need_resources(int ret);

/* For Jansson, so that none of its calls fails for want of memory. */
void *need_malloc(size_t size);

/* The array's new last element. */
#define APPEND(array, count)                                                   \
	(*(__typeof__(array)) need_memory(ARRAY_PUSH(array, count)))

/* child.c */

/*
 * Has a child fill in a zeroed answer, which lasts as long as this process, so
 * that no crash or hang there harms it.  NULL if the child did not finish, and
 * errno is then ETIME if it ran out of seconds.  With 0 there is no deadline.
 */
void *ask_child(void (*work)(void *arg, void *answer), void *arg, size_t size,
		double seconds);
double seconds_now(void);

/* Runs it in place of this process.  If not, returns a shell's exit status. */
int job_become(char **program);

/* text.c: names and facts as the output formats want them. */

struct printable {
	char text[512];
};

/* Of any length.  The caller frees it. */
char *text_new(const char *fmt, ...) PRINTF_LIKE(1, 2);
char *text_vnew(const char *fmt, va_list args);

bool is_utf8(const char *text);

/* How many bytes at the start could drive a terminal. */
size_t control_length(const char *text, bool utf8);

/* With \xNN for control characters, and for all others if it is not UTF-8. */
struct printable printable(const char *text);

/* Prints the same for use between double quotes, with that text for "&". */
void print_escaped(const char *text, const char *ampersand);

/* The JSON values are null for what is unknown. */
json_t *json_of_name(const char *name);
json_t *json_of_pci(pci_addr_t addr);
json_t *json_of_id(int id);
json_t *json_of_gbps(uint64_t mbps);
json_t *json_of_distance(const struct nic_candidate *candidate);

/* Moves the keys of more into the object, and returns that. */
json_t *json_merge(json_t *object, json_t *more);

/* Prints the value, and frees it. */
void json_print(json_t *value, FILE *out);

/* "-" for what is unknown. */
struct sentence cell_of_id(int id);
struct sentence cell_of_gbps(uint64_t mbps);

/* In the words of nvidia-smi topo -m. */
const char *distance_code(const struct machine *machine,
			  const struct nic_ranking *ranking,
			  const struct nic_candidate *candidate);

/* As in "0-3,8".  The caller frees it. */
char *list_of_set(const struct cpuset *set);

/* "up", "down", "excluded" or "withheld". */
const char *nic_state(const struct nic *nic);
size_t count_members_up(const struct bond *bond);

/* json.c: JSON as lists and maps. */

/* It takes the value over. */
#define json_append json_array_append_new

/* The value under a key of any bytes.  It takes first over, for a new key. */
json_t *json_entry(json_t *object, const char *key, json_t *first);

/* Adds one to the number under a key, which starts at 0, and returns it. */
json_int_t json_count(json_t *object, const char *key);

/* Empty unless the key holds a string. */
const char *json_text(const json_t *object, const char *key);

/* output.c: writing a file so that a failure leaves the old one whole. */

/*
 * Writes a hidden file beside the path, and renames it.  A symbolic link and
 * the old file's mode stay.  What cannot be replaced is written in place: a
 * device, a pipe, /dev/fd/N, a mount point, a file in a folder that is not
 * ours.  Returns false after a message.
 */
bool output_write(const char *path, const char *text);

/* Whether that can be expected to work later; if not, errno says why. */
bool output_is_possible(const char *path);

/* The commonest ballot but 0, and of several the greatest.  It sorts them. */
uint64_t vote(uint64_t *ballots, size_t count);

/* hostlist.c: node names, as Slurm and ClusterShell fold and expand them. */

#define HOSTLIST_MAX_NAMES 1000000

/*
 * The first count of an array of names, as in "n[001-016,018],login", and safe
 * to print.  The caller frees it.
 */
char *hostlist_fold(const json_t *names, size_t count);

/*
 * An array of the names in such a list, which blanks may part too.  On failure
 * it is NULL, and the error says what the list "has" or "names".
 */
json_t *hostlist_expand(const char *list, const char **error);

#endif
