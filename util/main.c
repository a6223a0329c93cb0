/* SPDX-License-Identifier: BSD-2-Clause */
/* fi_affinity: see fi_affinity(1). */
#include <err.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "inquiry.h"

int main(int argc, char **argv)
{
	struct inquiry inquiry = {0};
	int status;

	setlocale(LC_CTYPE, "");
	options_parse(&inquiry.options, argc, argv);
	inquiry_start(&inquiry);
	status = inquiry.options.command->run(&inquiry);
	context_free(&inquiry.context);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}
