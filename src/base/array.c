/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"

void *array_push(void *array_ptr, size_t *count, size_t size)
{
	char *array;

	memcpy(&array, array_ptr, sizeof(array));

	/* The capacity is the count rounded up to a power of two. */
	if (!(*count & (*count - 1))) {
		array = realloc(array, (*count ? 2 * *count : 1) * size);
		if (!array)
			return NULL;
		memcpy(array_ptr, &array, sizeof(array));
	}
	return memset(array + (*count)++ * size, 0, size);
}

void *array_copy(const void *array, size_t count, size_t size)
{
	void *copy = calloc(count + 1, size);

	return copy && count ? memcpy(copy, array, count * size) : copy;
}
