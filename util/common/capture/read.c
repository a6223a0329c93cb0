/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading a capture, which may come from anywhere and is not trusted. */
#include <fcntl.h>
#include <rdma/fi_errno.h>
#include <zlib.h>

#include "base/encoding.h"
#include "common/capture/capture.h"

#define QUOTED_FORMAT "\"" CAPTURE_FORMAT "\""
#define GZIP_MAGIC "\x1f\x8b"
#define GZIP_WRAPPER 16 /* see inflateInit2() */

/* The first fault stands, and every function below is harmless after it. */
struct parser {
	int ret;
	struct capture_error *error;
	bool saw_prefix;
};

static void refuse(struct parser *parser, const char *fmt, ...)
	PRINTF_LIKE(2, 3);

static void refuse(struct parser *parser, const char *fmt, ...)
{
	va_list args;

	if (parser->ret)
		return;
	parser->ret = -FI_EINVAL;
	va_start(args, fmt);
	vsnprintf(parser->error->text, sizeof(parser->error->text), fmt, args);
	va_end(args);
}

static void refuse_key(struct parser *parser, const char *key)
{
	refuse(parser, "\"%s\" is missing or has a bad value", key);
}

static bool is_number(const json_t *json, size_t max)
{
	return json_is_integer(json) && json_integer_value(json) >= 0 &&
	       (uint64_t) json_integer_value(json) <= max;
}

/* JSON cannot hold a name that is not UTF-8, so that one has \xNN in it. */
static void parse_name(struct span text, char *name, size_t size)
{
	struct span rest = text;
	size_t len = 0;

	while (rest.len && len + 1 < size) {
		struct span escape = {rest.text, rest.len < 4 ? 0 : 4};
		uint64_t byte = 0;
		bool escaped =
			span_skip(&escape, "\\x") &&
			span_take_number(&escape, 16, UINT8_MAX, &byte) &&
			byte && !escape.len;

		name[len++] = (char) (escaped ? (int) byte : *rest.text);
		span_advance(&rest, escaped ? 4 : 1);
	}
	name[len] = '\0';
	if (len < text.len && is_utf8(name))
		span_copy(text, name, size);
}

static bool parse_link(struct span text, struct pcie_link *link)
{
	uint64_t mts, lanes;

	if (!span_take_thousandths(&text, &mts) || mts > PCIE_MAX_MTS ||
	    !span_skip(&text, "x") ||
	    !span_take_number(&text, 10, PCIE_MAX_LANES, &lanes))
		return false;
	*link = (struct pcie_link){(unsigned int) mts, (unsigned int) lanes};
	return !text.len;
}

static bool parse_model(struct span text, uint32_t *model)
{
	uint64_t vendor, device;

	if (!span_take_number(&text, 16, UINT16_MAX, &vendor) ||
	    !span_skip(&text, ":") ||
	    !span_take_number(&text, 16, UINT16_MAX, &device))
		return false;
	*model = PCI_MODEL(vendor, (uint32_t) device);
	return !text.len;
}

static bool parse_path(struct span text, struct place *place)
{
	for (struct span hop; span_next(&text, "/", &hop);)
		if (place->depth == PLACE_MAX_DEPTH ||
		    !pci_parse_hop(hop, &place->path[place->depth++]))
			return false;
	return true;
}

static bool parse_word(struct span text, const struct field *field,
		       unsigned int *word)
{
	for (*word = 0; *word < field->max; ++*word)
		if (span_is(text, field->words[*word]))
			return true;
	*word = 0;
	return false;
}

static bool parse_text(struct parser *parser, struct span text,
		       const struct field *field, void *value)
{
	const struct nic_kind *kind;

	switch (field->type) {
	case FIELD_WORD:
		return parse_word(text, field, value);
	case FIELD_MODEL:
		return parse_model(text, value);
	case FIELD_PCI:
		return pci_parse(text, value);
	case FIELD_PREFIX:
		parser->saw_prefix = true;
		return span_take_number(&text, 16, UINT64_MAX, value) &&
		       !text.len;
	case FIELD_LINK:
		return parse_link(text, value);
	case FIELD_NAME:
		parse_name(text, value, field->size);
		return true;
	case FIELD_PROVIDER:
		kind = nic_kind_find(text.text);
		*(const char **) value = kind ? kind->provider : NULL;
		return kind;
	case FIELD_CPUS:
		return cpuset_parse(text, value);
	case FIELD_PATH:
		return parse_path(text, value);
	case FIELD_SUBNET:
		return subnet_parse(text, value);
	default:
		return false;
	}
}

/* Returns whether the model can do without the value. */
static bool set_unknown(const struct field *field, void *value)
{
	switch (field->type) {
	case FIELD_ID:
		*(int *) value = UNKNOWN;
		return true;
	case FIELD_PCI:
		*(pci_addr_t *) value = PCI_NONE;
		return !field->required;
	case FIELD_FLAG:
	case FIELD_NUMBER:
	case FIELD_WORD:
	case FIELD_NAME:
		return !field->required;
	default:
		return !field->max_count;
	}
}

static void read_record(struct parser *parser, const json_t *json,
			const struct field *rows, void *record);

static bool read_value(struct parser *parser, const json_t *json,
		       const struct field *field, void *value)
{
	uint64_t number = (uint64_t) json_integer_value(json);

	if (!json || json_is_null(json) ||
	    (json_is_string(json) && !json_string_length(json)))
		return set_unknown(field, value) && (json || !field->required);

	switch (field->type) {
	case FIELD_FLAG:
		*(bool *) value = json_is_true(json);
		return json_is_boolean(json);
	case FIELD_NUMBER:
		field_set(field, value, number);
		return is_number(json, field->max);
	case FIELD_ID:
	case FIELD_PREFIX_NUMBER: /* 0 is no prefix */
		field_set(field, value, number + (field->type != FIELD_ID));
		return is_number(json, INT_MAX);
	case FIELD_RECORD:
		if (json_is_object(json))
			read_record(parser, json, field->rows, value);
		return json_is_object(json);
	default:
		return json_is_string(json) &&
		       parse_text(parser, span_of(json_string_value(json)),
				  field, value);
	}
}

static bool read_list(struct parser *parser, const json_t *json,
		      const struct field *field, char *record)
{
	size_t count = json_array_size(json);
	char *items;

	if (!json_is_array(json))
		return !json && !field->required;
	if (count > field->max_count) {
		refuse(parser, "\"%s\" has more than the limit of %zu entries",
		       field->key, field->max_count);
		return false;
	}
	items = need_memory(calloc(count + 1, field->size));
	memcpy(record + field->offset, &items, sizeof(items));
	memcpy(record + field->count_offset, &count, sizeof(count));
	for (size_t i = 0; i < count && !parser->ret; i++) {
		if (!read_value(parser, json_array_get(json, i), field,
				items + i * field->size))
			refuse_key(parser, field->key);
		if (parser->ret)
			text_append(parser->error->text,
				    sizeof(parser->error->text), ", in %s[%zu]",
				    field->key, i);
	}
	return true;
}

static void read_record(struct parser *parser, const json_t *json,
			const struct field *rows, void *record)
{
	for (const struct field *row = rows; row->key && !parser->ret; row++) {
		const json_t *value = json_object_get(json, row->key);

		if (row->max_count ? !read_list(parser, value, row, record) :
				     !read_value(parser, value, row,
						 (char *) record + row->offset))
			refuse_key(parser, row->key);
	}
}

/* The lookups, and whatever is printed by name, rely on it. */
static void check_unique(struct parser *parser, const struct machine *machine)
{
	for (size_t i = 1; i < machine->nic_count; i++)
		if (!strcmp(machine->nics[i - 1].name, machine->nics[i].name))
			refuse(parser, "two NICs are named %s",
			       machine->nics[i].name);
	for (size_t i = 1; i < machine->gpu_count; i++)
		if (machine->gpus[i - 1].addr == machine->gpus[i].addr)
			refuse(parser, "two GPUs are at %s",
			       pci_text(machine->gpus[i].addr).text);
}

static void read_machine(struct parser *parser, const json_t *json,
			 struct machine *machine)
{
	machine->provider = nic_kind_find(NULL)->provider;
	read_record(parser, json, machine_fields, machine);
	if (parser->ret)
		return;
	for (size_t i = 0; i < machine->device_count; i++)
		machine->devices[i].located = true;
	machine->prefixes_numbered = !parser->saw_prefix;
	machine->parts = PART_DEVICES | PART_NUMBERING | PART_NETWORKS |
			 PART_PLACES | PART_DATA_DIRECT;
	machine_sort(machine);
	check_unique(parser, machine);
}

static void check_version(struct parser *parser, const json_t *json)
{
	const char *format = json_string_value(json_object_get(json, "format"));
	json_int_t version =
		json_integer_value(json_object_get(json, "version"));

	if (!span_is(span_of(format), CAPTURE_FORMAT))
		refuse(parser, "it is no capture; make one with fi_affinity "
			       "capture FILE");
	if (version < 1)
		refuse_key(parser, "version");
	if (version > CAPTURE_VERSION)
		refuse(parser,
		       "it is of format version %lld, newer than the %d that "
		       "this program reads; upgrade nicaff",
		       version, CAPTURE_VERSION);
}

int capture_parse(struct file_text *text, struct machine *machine,
		  struct process *process, struct capture_error *error)
{
	struct parser parser = {.ret = text_decode(text), .error = error};
	json_error_t syntax;
	json_t *json;

	error->guess = GUESS_NOTHING;
	if (parser.ret) {
		snprintf(error->text, sizeof(error->text), "it is not text");
		return parser.ret;
	}
	if (text->len >= CAPTURE_MAX_MIB << 20) {
		refuse(&parser, "%s", file_error(-EFBIG, CAPTURE_MAX_MIB).text);
		return parser.ret;
	}
	if (!text->len) {
		refuse(&parser, "it is empty; run fi_affinity capture on its "
				"node to see why");
		return parser.ret;
	}
	json = json_loadb(text->data, text->len, 0, &syntax);
	if (!json)
		refuse(&parser, "line %d: truncated or malformed JSON: %s",
		       syntax.line, syntax.text);
	if (memmem(text->data, text->len, QUOTED_FORMAT, strlen(QUOTED_FORMAT)))
		error->guess = GUESS_CAPTURE;
	else if (json)
		error->guess = GUESS_OTHER_JSON;
	check_version(&parser, json);
	read_machine(&parser, json, machine);
	read_record(&parser, json_object_get(json, "process"), process_fields,
		    process);
	process->mpi_rank = process->local_rank;
	json_decref(json);
	return parser.ret;
}

/* Returns 0, -EFBIG, or -EBADMSG for damaged data. */
static int gunzip(struct file_text *text)
{
	z_stream stream = {.next_in = (Bytef *) text->data,
			   .avail_in = (uInt) text->len,
			   .avail_out = CAPTURE_MAX_MIB << 20};
	char *data = need_memory(malloc(stream.avail_out + 1));
	int ret;

	stream.next_out = (Bytef *) data;
	if (inflateInit2(&stream, MAX_WBITS + GZIP_WRAPPER))
		need_memory(NULL);
	ret = inflate(&stream, Z_FINISH);
	inflateEnd(&stream);
	free(text->data);
	*text = (struct file_text){data, stream.total_out};
	if (ret == Z_STREAM_END)
		return 0;
	return stream.avail_out ? -EBADMSG : -EFBIG;
}

int capture_load(const char *path, struct machine *machine,
		 struct process *process, struct capture_error *error)
{
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? STDIN_FILENO :
			    open(path,
				 O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct file_text text = {0};
	int ret = fd < 0 ? -errno : file_read_fd(fd, CAPTURE_MAX_MIB, &text);

	if (fd >= 0 && !is_stdin)
		close(fd);
	if (!ret && text.len > 2 && !memcmp(text.data, GZIP_MAGIC, 2))
		ret = gunzip(&text);
	if (ret) {
		free(text.data);
		error->guess = GUESS_NOTHING;
		snprintf(error->text, sizeof(error->text), "%s",
			 ret == -EBADMSG ?
				 "truncated or damaged gzip data" :
				 file_error(ret, CAPTURE_MAX_MIB).text);
		return is_resource_error(ret) ? ret : -FI_EINVAL;
	}
	ret = capture_parse(&text, machine, process, error);
	free(text.data);
	return ret;
}
