/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>

#include "base/file.h"
#include "read/reader.h"

void reader_note(struct reader *reader, int err)
{
	if (!reader->resource_error && is_resource_error(err))
		reader->resource_error = err;
}

void *reader_need(struct reader *reader, void *pointer)
{
	if (!pointer)
		reader_note(reader, -ENOMEM);
	return pointer;
}
