/* SPDX-License-Identifier: BSD-2-Clause */
/* cmocka, and the fixture's state as text that a failure can show. */
#ifndef NICAFF_TEST_CHECK_H
#define NICAFF_TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <cmocka.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "builder.h"

/* A test registers itself, and starts with an empty fixture. */
#define TEST(name)                                                             \
	static void name(void **state);                                        \
	__attribute__((constructor)) static void register_##name(void)         \
	{                                                                      \
		register_test(#name, name);                                    \
	}                                                                      \
	static void name(void **state __attribute__((unused)))

void register_test(const char *name, CMUnitTestFunction run);

/* Each result is valid until the next call of any of them. */
const char *ranked(const char *policy, const char *target); /* "b a" */
const char *chosen(const char *policy, const char *target); /* "b" */
const char *listed(void); /* "b/1 a/0 a/2": each name and serial */

/* auto's choice for each GPU, in the order that they were added. */
const char *chosen_for_gpus(void);

/* "a+b c": each GPU's own NICs in the last plan, in PCI order; "-" for none. */
const char *owned(void);

/* Adds a word to a text of them. */
void append_word(char *text, size_t size, const char *word);

/* That there was one warning since the last such check, and it has words. */
#define assert_warned_once(words) check_warning(words, __FILE__, __LINE__)
#define assert_silent() assert_string_equal(last_warning().text, "")

/* That the last plan gives these words as the reason for a NIC's place. */
#define assert_reason(name, words) check_reason(name, words, __FILE__, __LINE__)

void check_reason(const char *name, const char *words, const char *file,
		  int line);
void check_warning(const char *words, const char *file, int line);

/* A path that reads as the text, until the next call. */
const char *file_with(struct span text);

/* Applies the topology file at a path to the machine. */
int apply_topology(const char *path);

#endif
