/* SPDX-License-Identifier: BSD-2-Clause */
#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/encoding.h"

static int convert_from_utf16(struct file_text *text)
{
	size_t size = 2 * text->len, in_left = text->len, out_left = size;
	char *utf8 = malloc(size), *in = text->data, *out = utf8;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	int ret = -ENOMEM;

	if ((intptr_t) converter == -1) {
		ret = errno == ENOMEM ? -ENOMEM : -EINVAL;
	} else {
		if (utf8)
			ret = iconv(converter, &in, &in_left, &out, &out_left) ?
				      -EINVAL :
				      0;
		iconv_close(converter);
	}
	free(text->data);
	*text = (struct file_text){utf8, size - out_left};
	return ret;
}

void text_blank(struct file_text *text, const char *string)
{
	size_t len = strlen(string);

	for (size_t i = 0; i + len <= text->len; i++)
		if (text->data[i] == string[0] &&
		    !memcmp(text->data + i, string, len))
			memset(text->data + i, ' ', len);
}

int text_decode(struct file_text *text)
{
	if (text->len >= 2 && (!memcmp(text->data, "\xff\xfe", 2) ||
			       !memcmp(text->data, "\xfe\xff", 2))) {
		int ret = convert_from_utf16(text);

		if (ret)
			return ret;
	}
	text_blank(text, "\ufeff");
	return text->len && memchr(text->data, '\0', text->len) ? -EINVAL : 0;
}

int text_clean(struct file_text *text)
{
	static const char *const blanks[] = {"\u00a0", "\u202f", "\u200b",
					     "\u3000", "\u2018", "\u2019",
					     "\u201c", "\u201d"};
	int ret = text_decode(text);

	for (size_t i = 0; !ret && i < ARRAY_SIZE(blanks); i++)
		text_blank(text, blanks[i]);
	return ret;
}
