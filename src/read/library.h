/* SPDX-License-Identifier: BSD-2-Clause */
/* Libraries that only some plans need, and so are opened at run time. */
#ifndef NICAFF_READ_LIBRARY_H
#define NICAFF_READ_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

struct symbol {
	const char *name;
	size_t offset; /* of its pointer, in the caller's struct of functions */
};

#define SYMBOL(type, function)                                                 \
	{                                                                      \
#function, offsetof(type, function)                            \
	}

enum symbol_scope {
	SYMBOLS_OF_FILE,
	SYMBOLS_OF_PROCESS_FIRST, /* as the linker would bind them */
};

/* Whether all were found.  The library stays loaded. */
bool library_bind(const char *file, enum symbol_scope scope,
		  const struct symbol *symbols, size_t count, void *functions);

#endif
