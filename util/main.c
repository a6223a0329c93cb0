/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_affinity: see fi_affinity(1). */
#include <err.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/invocation.h"

int main(int argc, char **argv)
{
	struct invocation invocation = {0};
	int status;

	options_parse(&invocation.options, argc, argv);
	invocation_start(&invocation);

	/*
	 * Not earlier: libfabric names its variables with toupper(), which in
	 * Turkish does not make an I of an i.
	 */
	setlocale(LC_CTYPE, "");
	status = invocation.options.command->run(&invocation);
	snapshot_free(&invocation.snapshot);
	options_free(&invocation.options);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
