/* SPDX-License-Identifier: BSD-2-Clause */
/* The formats of map, one file each. */
#ifndef NICAFF_UTIL_MAP_FORMATS_H
#define NICAFF_UTIL_MAP_FORMATS_H

#include "common/choices.h"

/*
 * Each returns whether the map is whole, and else has said why.  A server's is
 * printed whole or not at all, and map.c has checked its GPUs and its names.
 */
bool map_for_manual(const struct choices *choices);
bool map_for_vllm(const struct choices *choices);
bool map_for_sglang(const struct choices *choices);
bool map_for_mooncake(const struct choices *choices);

/* The row of gpu:N.  The partitions or tiles of a GPU share one. */
const struct choice *map_row_of(const struct choices *choices, size_t number);

#endif
