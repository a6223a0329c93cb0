/* SPDX-License-Identifier: BSD-2-Clause */
/* JSON as lists and maps.  Running out of memory ends the command. */
#ifndef NICAFF_UTIL_COMMON_JSON_H
#define NICAFF_UTIL_COMMON_JSON_H

#include <jansson.h>

/* It takes the value over. */
void json_append(json_t *array, json_t *value);

/* The value under a key of any bytes.  It takes first over, for a new key. */
json_t *json_entry(json_t *object, const char *key, json_t *first);

/* Adds one to the number under a key, which starts at 0, and returns it. */
json_int_t json_count(json_t *object, const char *key);

/* Empty unless the key holds a string. */
const char *json_text(const json_t *object, const char *key);

#endif
