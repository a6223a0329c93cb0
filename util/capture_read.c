/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading a capture.  It may come from anywhere, so nothing in it is trusted.
 */
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <jansson.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "base/typed.h"
#include "capture.h"

const char *const capture_doubts[NUMBERING_UNREADABLE + 1] = {
	[NUMBERING_SURE] = "sure",
	[NUMBERING_MIXED_MODELS] = "mixed-models",
	[NUMBERING_UNREADABLE] = "unreadable",
};

/* The first fault stands, and every reader below is harmless after it. */
struct reader {
	int ret;
	struct capture_error *error;
};

static void refuse(struct reader *reader, const char *fmt, ...)
	PRINTF_LIKE(2, 3);

static void refuse(struct reader *reader, const char *fmt, ...)
{
	va_list args;

	if (reader->ret)
		return;
	reader->ret = -FI_EINVAL;
	va_start(args, fmt);
	vsnprintf(reader->error->text, sizeof(reader->error->text), fmt, args);
	va_end(args);
}

static void expect(struct reader *reader, bool valid, const char *key)
{
	if (!valid)
		refuse(reader, "\"%s\" is missing or has a bad value", key);
}

static int read_number(struct reader *reader, const json_t *object,
		       const char *key, int max)
{
	const json_t *value = json_object_get(object, key);
	json_int_t number = json_integer_value(value);

	expect(reader, json_is_integer(value) && number >= 0 && number <= max,
	       key);
	return reader->ret ? 0 : (int) number;
}

static int read_id(struct reader *reader, const json_t *object, const char *key)
{
	return json_is_null(json_object_get(object, key)) ?
		       UNKNOWN :
		       read_number(reader, object, key, INT_MAX);
}

static uint64_t read_mbps(struct reader *reader, const json_t *object,
			  const char *key)
{
	return (uint64_t) read_number(reader, object, key, NIC_MAX_MBPS);
}

static bool read_flag(struct reader *reader, const json_t *object,
		      const char *key)
{
	const json_t *value = json_object_get(object, key);

	expect(reader, json_is_boolean(value), key);
	return json_is_true(value);
}

/* null reads as empty. */
static struct span text_of(struct reader *reader, const json_t *value,
			   const char *key)
{
	expect(reader, json_is_string(value) || json_is_null(value), key);
	return span_of(json_string_value(value));
}

static struct span read_text(struct reader *reader, const json_t *object,
			     const char *key)
{
	return text_of(reader, json_object_get(object, key), key);
}

static void copy_name(struct reader *reader, struct span name, char *buf,
		      size_t size)
{
	expect(reader, name.len, "name");
	span_copy(name, buf, size);
}

static unsigned int read_word(struct reader *reader, const json_t *object,
			      const char *key, const char *const *words,
			      unsigned int count)
{
	struct span text = read_text(reader, object, key);

	for (unsigned int i = 0; i < count; i++)
		if (span_is(text, words[i]))
			return i;
	expect(reader, false, key);
	return 0;
}

static pci_addr_t pci_of(struct reader *reader, const json_t *value,
			 const char *key, bool optional)
{
	struct span text = text_of(reader, value, key);
	pci_addr_t addr = PCI_NONE;

	expect(reader, (optional && !text.len) || pci_parse(text, &addr), key);
	return addr;
}

static pci_addr_t read_pci(struct reader *reader, const json_t *object,
			   const char *key, bool optional)
{
	return pci_of(reader, json_object_get(object, key), key, optional);
}

static struct pcie_link read_link(struct reader *reader, const json_t *object,
				  const char *key)
{
	struct span text = read_text(reader, object, key);
	uint64_t mts = 0, lanes = 0;

	expect(reader,
	       !text.len ||
		       (span_take_thousandths(&text, &mts) &&
			mts <= PCIE_MAX_MTS && span_skip(&text, "x") &&
			span_take_number(&text, 10, PCIE_MAX_LANES, &lanes) &&
			!text.len),
	       key);
	return (struct pcie_link){(unsigned int) mts, (unsigned int) lanes};
}

static void read_cpus(struct reader *reader, const json_t *object,
		      struct cpuset *cpus)
{
	expect(reader, cpuset_parse(read_text(reader, object, "cpus"), cpus),
	       "cpus");
}

static const json_t *read_list(struct reader *reader, const json_t *object,
			       const char *key, size_t max, size_t *count)
{
	const json_t *list = json_object_get(object, key);

	expect(reader, json_is_array(list), key);
	if (json_array_size(list) > max)
		refuse(reader, "\"%s\" has more than the limit of %zu entries",
		       key, max);
	*count = reader->ret ? 0 : json_array_size(list);
	return list;
}

/* Returns a new array, with read_item called for each of its elements. */
static void *read_array(struct reader *reader, const json_t *object,
			const char *key, size_t max, size_t size, size_t *count,
			void (*read_item)(struct reader *reader,
					  const json_t *json, void *item))
{
	const json_t *list = read_list(reader, object, key, max, count);
	char *items = calloc(*count + 1, size);

	if (!items) {
		reader->ret = -FI_ENOMEM;
		*count = 0;
	}
	for (size_t i = 0; i < *count; i++)
		read_item(reader, json_array_get(list, i), items + i * size);
	return items;
}

static void read_bond(struct reader *reader, const json_t *json,
		      struct bond *bond)
{
	const json_t *members;

	expect(reader, json, "bond");
	if (json_is_null(json))
		return;
	copy_name(reader, read_text(reader, json, "name"), bond->name,
		  sizeof(bond->name));
	bond->mbps = read_mbps(reader, json, "mbps");
	bond->shared = read_flag(reader, json, "shared");
	members = read_list(reader, json, "members", BOND_MAX_MEMBERS,
			    &bond->member_count);
	for (size_t i = 0; i < bond->member_count; i++) {
		const json_t *member = json_array_get(members, i);

		copy_name(reader, read_text(reader, member, "name"),
			  bond->members[i].name, NETDEV_NAME_SIZE);
		bond->members[i].up = read_flag(reader, member, "up");
	}
}

static void read_nic(struct reader *reader, const json_t *json, void *item)
{
	struct nic *nic = item;
	const json_t *netdevs;

	copy_name(reader, read_text(reader, json, "name"), nic->name,
		  sizeof(nic->name));
	nic->port = read_number(reader, json, "port", INT_MAX);
	nic->up = read_flag(reader, json, "up");
	nic->withheld = read_flag(reader, json, "withheld");
	nic->excluded = read_flag(reader, json, "excluded");
	nic->link_layer = read_word(reader, json, "link_layer",
				    link_layer_names, LINK_LAYER_COUNT);
	nic->subnet =
		(uint64_t) ((int64_t) read_id(reader, json, "subnet") + 1);
	nic->rate_mbps = read_mbps(reader, json, "rate_mbps");
	nic->override_mbps = read_mbps(reader, json, "override_mbps");
	nic->addr = read_pci(reader, json, "pci", true);
	nic->physfn = read_pci(reader, json, "physfn", true);
	nic->link = read_link(reader, json, "pcie");
	nic->max_link = read_link(reader, json, "max_pcie");

	netdevs = read_list(reader, json, "interfaces", NIC_MAX_NETDEVS,
			    &nic->netdev_count);
	for (size_t i = 0; i < nic->netdev_count; i++)
		copy_name(reader,
			  text_of(reader, json_array_get(netdevs, i),
				  "interfaces"),
			  nic->netdevs[i], NETDEV_NAME_SIZE);
	read_bond(reader, json_object_get(json, "bond"), &nic->bond);
}

static void read_gpu(struct reader *reader, const json_t *json, void *item)
{
	struct gpu *gpu = item;

	gpu->addr = read_pci(reader, json, "pci", false);
	gpu->vendor = read_word(reader, json, "vendor", gpu_vendor_names,
				GPU_VENDOR_COUNT);
	gpu->link = read_link(reader, json, "pcie");
	gpu->max_link = read_link(reader, json, "max_pcie");
}

static void read_path(struct reader *reader, const json_t *object,
		      const char *key, struct place *place)
{
	struct span path = read_text(reader, object, key), hop;

	while (span_next(&path, "/", &hop))
		expect(reader,
		       place->depth < PLACE_MAX_DEPTH &&
			       pci_parse_hop(hop, &place->path[place->depth++]),
		       key);
}

static void read_place(struct reader *reader, const json_t *json, void *item)
{
	struct device *device = item;

	device->addr = read_pci(reader, json, "pci", false);
	device->located = true;
	device->place.numa = read_id(reader, json, "numa");
	device->place.package = read_id(reader, json, "package");
	read_path(reader, json, "path", &device->place);
	read_path(reader, json, "live_path", &device->live);
}

static void read_numa(struct reader *reader, const json_t *json, void *item)
{
	struct numa_node *numa = item;

	numa->id = read_number(reader, json, "id", INT_MAX);
	numa->package = read_id(reader, json, "package");
	read_cpus(reader, json, &numa->cpus);
}

static void read_numbered_gpu(struct reader *reader, const json_t *json,
			      void *item)
{
	*(pci_addr_t *) item = pci_of(reader, json, "gpus", false);
}

static void read_node(struct reader *reader, const json_t *json,
		      struct node *node)
{
	const json_t *process = json_object_get(json, "process");
	struct numbering *numbering = &node->numbering;

	node->nics = read_array(reader, json, "nics", CAPTURE_MAX_NICS,
				sizeof(struct nic), &node->nic_count, read_nic);
	node->gpus = read_array(reader, json, "gpus", CAPTURE_MAX_GPUS,
				sizeof(struct gpu), &node->gpu_count, read_gpu);
	node->devices = read_array(reader, json, "places", CAPTURE_MAX_ITEMS,
				   sizeof(struct device), &node->device_count,
				   read_place);
	node->numas = read_array(reader, json, "numa_nodes", CAPTURE_MAX_NUMAS,
				 sizeof(struct numa_node), &node->numa_count,
				 read_numa);
	node->placed_by_file = read_flag(reader, json, "placed_by_file");

	expect(reader, json_is_object(process), "process");
	numbering->gpus = read_array(reader, process, "gpus", CAPTURE_MAX_ITEMS,
				     sizeof(pci_addr_t), &numbering->count,
				     read_numbered_gpu);
	numbering->doubt =
		read_word(reader, process, "numbering", capture_doubts,
			  ARRAY_SIZE(capture_doubts));
	read_cpus(reader, process, &node->binding);
	node->local_rank = read_id(reader, process, "local_rank");

	node_sort(node);
	node->parts = NODE_ALL;
}

static void check_version(struct reader *reader, const json_t *json)
{
	const char *format = json_string_value(json_object_get(json, "format"));
	int version;

	if (!span_is(span_of(format), CAPTURE_FORMAT))
		refuse(reader, "it is no capture; make one with fi_affinity "
			       "capture FILE");
	version = read_number(reader, json, "version", INT_MAX);
	expect(reader, version, "version");
	if (version > CAPTURE_VERSION)
		refuse(reader,
		       "it is of format version %d, newer than the %d that "
		       "this "
		       "program reads; upgrade nicaff",
		       version, CAPTURE_VERSION);
}

int capture_parse(struct file_text *text, struct node *node,
		  struct capture_error *error)
{
	struct reader reader = {.ret = typed_text_decode(text), .error = error};
	json_error_t syntax;
	json_t *json;

	if (reader.ret) {
		snprintf(error->text, sizeof(error->text), "it is not text");
		return reader.ret;
	}
	json = json_loadb(text->len ? text->data : "", text->len, 0, &syntax);
	if (!json)
		refuse(&reader, "line %d: truncated or malformed JSON: %s",
		       syntax.line, syntax.text);
	check_version(&reader, json);
	if (!reader.ret)
		read_node(&reader, json, node);
	json_decref(json);
	return reader.ret;
}
