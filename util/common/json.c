/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/common.h"

json_t *json_entry(json_t *object, const char *key, json_t *first)
{
	json_t *value = json_object_get(object, key);

	if (value)
		json_decref(first);
	else
		json_object_set_new_nocheck(object, key, first);
	return value ? value : first;
}

json_int_t json_count(json_t *object, const char *key)
{
	json_t *count = json_entry(object, key, json_integer(0));

	json_integer_set(count, json_integer_value(count) + 1);
	return json_integer_value(count);
}

const char *json_text(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}
