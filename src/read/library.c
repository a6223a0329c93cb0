/* SPDX-License-Identifier: BSD-2-Clause */
#include <dlfcn.h>
#include <string.h>

#include "read/library.h"

bool library_bind(const char *file, enum symbol_scope scope,
		  const struct symbol *symbols, size_t count, void *functions)
{
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	bool whole = true;

	for (size_t i = 0; whole && i < count; i++) {
		void *function = NULL;

		if (scope == SYMBOLS_OF_PROCESS_FIRST)
			function = dlsym(RTLD_DEFAULT, symbols[i].name);
		if (!function && library)
			function = dlsym(library, symbols[i].name);
		memcpy((char *) functions + symbols[i].offset, &function,
		       sizeof(function));
		whole = function;
	}
	if (library)
		dlclose(library);

	/* The host must not find our failure when it next asks for its own. */
	dlerror();
	return whole;
}
