/* SPDX-License-Identifier: BSD-2-Clause */
/* Arrays that are a pointer and a count. */
#ifndef NICAFF_BASE_ARRAY_H
#define NICAFF_BASE_ARRAY_H

#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed; NULL only when out of memory, whatever the count. */
#define ARRAY_NEW(array, count)                                                \
	((array) = calloc((count) + 1, sizeof(*(array))))

/*
 * Appends a zeroed element and returns it, or NULL when out of memory.  The
 * array must have grown by this call alone.
 */
#define ARRAY_PUSH(array, count)                                               \
	array_push(&(array), &(count), sizeof(*(array)))

void *array_push(void *array_ptr, size_t *count, size_t size);

/* A copy that array_push() cannot grow; NULL only when out of memory. */
void *array_copy(const void *array, size_t count, size_t size);

/* A three-way comparison, for qsort(). */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#endif
