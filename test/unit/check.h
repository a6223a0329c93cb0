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

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, reset, reset)

int reset(void **state);

/* Each result is valid until the next call of any of them. */
const char *ranked(const char *policy, const char *target); /* "b a" */
const char *chosen(const char *policy, const char *target); /* "b" */
const char *listed(void); /* "b/1 a/0 a/2": each name and serial */

/* auto's choice for each GPU, in the order that they were added. */
const char *chosen_for_gpus(void);

/* Adds a word to a text of them. */
void append_word(char *text, size_t size, const char *word);

/* That there was one warning since the last such check, and it has words. */
#define assert_warned_once(words) check_warning(words, __FILE__, __LINE__)
#define assert_silent() assert_string_equal(fixture.last_warning, "")

void check_warning(const char *words, const char *file, int line);

/* A path that reads as the text, until the next call. */
const char *file_with(struct span text);

#endif
