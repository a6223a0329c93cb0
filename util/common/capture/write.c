/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/capture/capture.h"

#define MAC_DIGITS 12

struct writer {
	const struct machine *machine;
	bool with_addresses;
	json_t *numbers; /* for each MAC address or GUID met in a name */
};

struct span hardware_address_in(const char *name)
{
	for (; *name; name++) {
		size_t len = strspn(name, "0123456789abcdefABCDEF");

		if (len >= MAC_DIGITS)
			return (struct span){name, len};
	}
	return span_of(name);
}

/* The numbers rise as the NICs are written, so their names keep their order. */
static json_t *name_json(struct writer *writer, const char *name)
{
	char masked[NIC_NAME_SIZE] = "", key[NIC_NAME_SIZE];
	struct span address;

	for (; (address = hardware_address_in(name)).len;
	     name = address.text + address.len) {
		json_t *next = json_integer(
			(json_int_t) json_object_size(writer->numbers));

		span_copy(address, key, sizeof(key));
		text_append(masked, sizeof(masked), "%.*s%0*lld",
			    (int) (address.text - name), name,
			    (int) address.len,
			    json_integer_value(
				    json_entry(writer->numbers, key, next)));
	}
	text_append(masked, sizeof(masked), "%s", name);
	return json_of_name(masked);
}

static json_t *cpus_json(const struct cpuset *cpus)
{
	char *text = list_of_set(cpus);
	json_t *value = json_string(text);

	free(text);
	return value;
}

static json_t *link_json(const struct pcie_link *link)
{
	return link->mts ? json_sprintf("%sx%u", decimal_text(link->mts).text,
					link->lanes) :
			   json_null();
}

struct sentence model_text(uint32_t model)
{
	return sentence("%04x:%04x", model >> 16, model & UINT16_MAX);
}

static json_t *path_json(const struct place *place)
{
	char path[PLACE_MAX_DEPTH * sizeof(struct pci_text)] = "";

	for (size_t i = 0; i < place->depth; i++)
		text_append(path, sizeof(path), "%s%s", i ? "/" : "",
			    pci_text(place->path[i]).text);
	return json_of_name(path);
}

/* A list leaves out a null: here a subnet that would give the host away. */
static json_t *subnet_json(const struct subnet *address)
{
	struct subnet subnet;

	return subnet_without_host(address, &subnet) ?
		       json_string(subnet_text(&subnet).text) :
		       json_null();
}

/* An Ethernet port's GID is made of its address. */
static json_t *prefix_json(const struct writer *writer, const struct nic *nic)
{
	return nic->link_layer == LINK_INFINIBAND && nic->gid_prefix &&
			       !writer->machine->prefixes_numbered ?
		       json_sprintf("%016" PRIx64, nic->gid_prefix) :
		       json_null();
}

static json_t *prefix_number_json(const struct machine *machine,
				  const struct nic *nic)
{
	int number = 0;

	while (machine->nics[number].gid_prefix != nic->gid_prefix)
		number++;
	return json_of_id(nic->gid_prefix ? number : UNKNOWN);
}

static json_t *add_rows(struct writer *writer, json_t *json,
			const struct field *rows, const void *record);

static json_t *value_json(struct writer *writer, const struct field *field,
			  const void *record, const void *value)
{
	switch (field->type) {
	case FIELD_FLAG:
		return json_boolean(field_get(field, value));
	case FIELD_NUMBER:
		return json_integer((json_int_t) field_get(field, value));
	case FIELD_ID:
		return json_of_id(*(const int *) value);
	case FIELD_WORD:
		return json_string(field->words[field_get(field, value)]);
	case FIELD_MODEL:
		return field_get(field, value) ?
			       json_string(model_text(*(const uint32_t *) value)
						   .text) :
			       json_null();
	case FIELD_PCI:
		return json_of_pci(field_get(field, value));
	case FIELD_PREFIX:
		return prefix_json(writer, record);
	case FIELD_PREFIX_NUMBER:
		return prefix_number_json(writer->machine, record);
	case FIELD_LINK:
		return link_json(value);
	case FIELD_NAME:
		return name_json(writer, value);
	case FIELD_PROVIDER:
		return json_string(
			nic_kind_find(*(const char *const *) value)->provider);
	case FIELD_CPUS:
		return cpus_json(value);
	case FIELD_PATH:
		return path_json(value);
	case FIELD_SUBNET:
		return subnet_json(value);
	default:
		if (!field->max_count &&
		    !field_get(field->rows,
			       (const char *) value + field->rows->offset))
			return json_null();
		return add_rows(writer, json_object(), field->rows, value);
	}
}

static json_t *list_json(struct writer *writer, const struct field *field,
			 const char *record)
{
	json_t *list = json_array();
	const char *items;
	size_t count;

	memcpy(&items, record + field->offset, sizeof(items));
	memcpy(&count, record + field->count_offset, sizeof(count));
	for (size_t i = 0; i < count; i++) {
		json_t *item = value_json(writer, field, record,
					  items + i * field->size);

		if (!json_is_null(item))
			json_append(list, item);
	}
	return list;
}

static json_t *add_rows(struct writer *writer, json_t *json,
			const struct field *rows, const void *record)
{
	for (const struct field *row = rows; row->key; row++) {
		const char *value = (const char *) record + row->offset;

		if ((row->is_address && !writer->with_addresses) ||
		    (row->sparse && !field_get(row, value)))
			continue;
		json_object_set_new(
			json, row->key,
			row->max_count ?
				list_json(writer, row, record) :
				value_json(writer, row, record, value));
	}
	return json;
}

char *capture_text(const struct machine *machine, const struct process *process,
		   bool with_subnets)
{
	struct machine located = *machine;
	struct writer writer = {machine, with_subnets, json_object()};
	json_t *json = json_pack("{s:s, s:i}", "format", CAPTURE_FORMAT,
				 "version", CAPTURE_VERSION);
	char *dump, *text;

	need_memory(ARRAY_NEW(located.devices, machine->device_count));
	located.device_count = 0;
	for (size_t i = 0; i < machine->device_count; i++)
		if (machine->devices[i].located)
			located.devices[located.device_count++] =
				machine->devices[i];

	add_rows(&writer, json, machine_fields, &located);
	json_object_set_new(
		json, "process",
		add_rows(&writer, json_object(), process_fields, process));
	dump = json_dumps(json, JSON_INDENT(1));
	text = text_new("%s\n", dump);
	free(dump);
	json_decref(json);
	json_decref(writer.numbers);
	free(located.devices);
	return text;
}
