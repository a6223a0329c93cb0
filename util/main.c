/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_affinity: see fi_affinity(1). */
#include <locale.h>

#include "common/commands.h"

int main(int argc, char **argv)
{
	struct invocation invocation = {0};
	int status;

	setlocale(LC_CTYPE, "");
	json_set_alloc_funcs(need_malloc, free);
	options_parse(&invocation.options, argc, argv);
	if (!invocation.options.command->starts_itself)
		invocation_start(&invocation);
	status = invocation.options.command->run(&invocation);
	snapshot_free(&invocation.snapshot);
	options_free(&invocation.options);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
