/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>

#include "base/file.h"
#include "read/reader.h"

void reader_note(struct reader *reader, int err)
{
	if (!reader->shortage && file_error_is_shortage(err))
		reader->shortage = err;
}

void *reader_need(struct reader *reader, void *pointer)
{
	if (!pointer)
		reader_note(reader, -ENOMEM);
	return pointer;
}
