/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading a capture, which may come from anywhere and is not trusted. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <jansson.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "base/encoding.h"
#include "base/text.h"
#include "common/capture/capture.h"
#include "read/net/kinds.h"

#define QUOTED_FORMAT "\"" CAPTURE_FORMAT "\""

const char *const capture_numberings[NUMBERING_COUNT] = {
	[NUMBERING_SURE] = "sure",
	[NUMBERING_MIXED_MODELS] = "mixed-models",
	[NUMBERING_UNREADABLE] = "unreadable",
};

const char *const capture_addresses[ADDRESS_KIND_COUNT] = {
	[ADDRESS_UNKNOWN] = "unknown",
	[ADDRESS_NONE] = "none",
	[ADDRESS_IPV6] = "ipv6",
	[ADDRESS_IPV4] = "ipv4",
};

const char *const capture_namings[NAMING_COUNT] = {
	[NOT_NAMED] = "no",
	[NAMED_BY_LINK_LAYER] = "link-layer",
	[NAMED_ITSELF] = "itself",
};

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

static void expect(struct parser *parser, bool valid, const char *key)
{
	if (!valid)
		refuse(parser, "\"%s\" is missing or has a bad value", key);
}

static int read_number(struct parser *parser, const json_t *object,
		       const char *key, int max)
{
	const json_t *value = json_object_get(object, key);
	json_int_t number = json_integer_value(value);

	expect(parser, json_is_integer(value) && number >= 0 && number <= max,
	       key);
	return parser->ret ? 0 : (int) number;
}

static int read_id(struct parser *parser, const json_t *object, const char *key)
{
	return json_is_null(json_object_get(object, key)) ?
		       UNKNOWN :
		       read_number(parser, object, key, INT_MAX);
}

static uint64_t read_mbps(struct parser *parser, const json_t *object,
			  const char *key)
{
	return (uint64_t) read_number(parser, object, key, NIC_MAX_MBPS);
}

static bool read_flag(struct parser *parser, const json_t *object,
		      const char *key)
{
	const json_t *value = json_object_get(object, key);

	expect(parser, json_is_boolean(value), key);
	return json_is_true(value);
}

/* null reads as empty. */
static struct span text_of(struct parser *parser, const json_t *value,
			   const char *key)
{
	expect(parser, json_is_string(value) || json_is_null(value), key);
	return span_of(json_string_value(value));
}

static struct span read_text(struct parser *parser, const json_t *object,
			     const char *key)
{
	return text_of(parser, json_object_get(object, key), key);
}

static void copy_name(struct parser *parser, struct span name, char *buf,
		      size_t size)
{
	expect(parser, name.len, "name");
	span_copy(name, buf, size);
}

static unsigned int read_word(struct parser *parser, const json_t *object,
			      const char *key, const char *const *words,
			      unsigned int count)
{
	struct span text = read_text(parser, object, key);

	for (unsigned int i = 0; i < count; i++)
		if (span_is(text, words[i]))
			return i;
	expect(parser, false, key);
	return 0;
}

static pci_addr_t pci_of(struct parser *parser, const json_t *value,
			 const char *key, bool optional)
{
	struct span text = text_of(parser, value, key);
	pci_addr_t addr = PCI_NONE;

	expect(parser, (optional && !text.len) || pci_parse(text, &addr), key);
	return addr;
}

static pci_addr_t read_pci(struct parser *parser, const json_t *object,
			   const char *key, bool optional)
{
	return pci_of(parser, json_object_get(object, key), key, optional);
}

static struct pcie_link read_link(struct parser *parser, const json_t *object,
				  const char *key)
{
	struct span text = read_text(parser, object, key);
	uint64_t mts = 0, lanes = 0;

	expect(parser,
	       !text.len ||
		       (span_take_thousandths(&text, &mts) &&
			mts <= PCIE_MAX_MTS && span_skip(&text, "x") &&
			span_take_number(&text, 10, PCIE_MAX_LANES, &lanes) &&
			!text.len),
	       key);
	return (struct pcie_link){(unsigned int) mts, (unsigned int) lanes};
}

static void read_cpus(struct parser *parser, const json_t *object,
		      struct cpuset *cpus)
{
	expect(parser, cpuset_parse(read_text(parser, object, "cpus"), cpus),
	       "cpus");
}

static const json_t *read_list(struct parser *parser, const json_t *object,
			       const char *key, size_t max, size_t *count)
{
	const json_t *list = json_object_get(object, key);

	expect(parser, json_is_array(list), key);
	if (json_array_size(list) > max)
		refuse(parser, "\"%s\" has more than the limit of %zu entries",
		       key, max);
	*count = parser->ret ? 0 : json_array_size(list);
	return list;
}

/* Returns a new array, with read_item called for each of its elements. */
static void *read_array(struct parser *parser, const json_t *object,
			const char *key, size_t max, size_t size, size_t *count,
			void (*read_item)(struct parser *parser,
					  const json_t *json, void *item))
{
	const json_t *list = read_list(parser, object, key, max, count);
	char *items = calloc(*count + 1, size);

	if (!items) {
		parser->ret = -FI_ENOMEM;
		*count = 0;
	}
	for (size_t i = 0; i < *count; i++) {
		bool was_sound = !parser->ret;

		read_item(parser, json_array_get(list, i), items + i * size);
		if (was_sound && parser->ret == -FI_EINVAL)
			text_append(parser->error->text,
				    sizeof(parser->error->text), ", in %s[%zu]",
				    key, i);
	}
	return items;
}

static void read_member(struct parser *parser, const json_t *json, void *item)
{
	struct bond_member *member = item;

	copy_name(parser, read_text(parser, json, "name"), member->name,
		  sizeof(member->name));
	member->up = read_flag(parser, json, "up");
}

static void read_bond(struct parser *parser, const json_t *json,
		      struct bond *bond)
{
	expect(parser, json, "bond");
	if (json_is_null(json))
		return;
	copy_name(parser, read_text(parser, json, "name"), bond->name,
		  sizeof(bond->name));
	bond->mbps = read_mbps(parser, json, "mbps");
	bond->shared = read_flag(parser, json, "shared");
	bond->members = read_array(parser, json, "members", CAPTURE_MAX_ITEMS,
				   sizeof(struct bond_member),
				   &bond->member_count, read_member);
}

static void read_interface(struct parser *parser, const json_t *json,
			   void *item)
{
	struct interface *interface = item;

	copy_name(parser, text_of(parser, json, "interfaces"), interface->name,
		  sizeof(interface->name));
}

static uint32_t read_model(struct parser *parser, const json_t *object)
{
	struct span text = read_text(parser, object, "model");
	uint64_t vendor = 0, device = 0;

	expect(parser,
	       !text.len || (span_take_number(&text, 16, UINT16_MAX, &vendor) &&
			     span_skip(&text, ":") &&
			     span_take_number(&text, 16, UINT16_MAX, &device) &&
			     !text.len),
	       "model");
	return PCI_MODEL(vendor, (uint32_t) device);
}

static struct uplink read_uplink(struct parser *parser, const json_t *object)
{
	const json_t *json = json_object_get(object, "uplink");
	struct uplink uplink = {0};

	if (!json || json_is_null(json))
		return uplink;
	uplink.bridge = read_pci(parser, json, "pci", false);
	uplink.link = read_link(parser, json, "pcie");
	uplink.max_link = read_link(parser, json, "max_pcie");
	return uplink;
}

static void read_subnet(struct parser *parser, const json_t *json, void *item)
{
	expect(parser, subnet_parse(text_of(parser, json, "ip_subnets"), item),
	       "ip_subnets");
}

/* What --subnets adds. */
static void read_subnets(struct parser *parser, const json_t *json,
			 struct nic *nic)
{
	struct span prefix;

	if (json_object_get(json, "ip_subnets"))
		nic->subnets = read_array(
			parser, json, "ip_subnets", CAPTURE_MAX_ITEMS,
			sizeof(struct subnet), &nic->subnet_count, read_subnet);
	if (!json_object_get(json, "ib_prefix"))
		return;
	prefix = read_text(parser, json, "ib_prefix");
	parser->saw_prefix |= prefix.len > 0;
	expect(parser,
	       !prefix.len || (span_take_number(&prefix, 16, UINT64_MAX,
						&nic->gid_prefix) &&
			       !prefix.len),
	       "ib_prefix");
}

/* A capture may lack these, and they are then unknown. */
static void read_optional_facts(struct parser *parser, const json_t *json,
				struct nic *nic)
{
	nic->data_direct = PCI_NONE;
	nic->uplink = read_uplink(parser, json);
	read_subnets(parser, json, nic);
	if (json_object_get(json, "interface_mbps"))
		nic->interface_mbps = read_mbps(parser, json, "interface_mbps");
	if (json_object_get(json, "model"))
		nic->model = read_model(parser, json);
	if (json_object_get(json, "data_direct"))
		nic->data_direct = read_pci(parser, json, "data_direct", true);
	if (json_object_get(json, "address"))
		nic->address = read_word(parser, json, "address",
					 capture_addresses, ADDRESS_KIND_COUNT);
	if (json_object_get(json, "default_route"))
		nic->default_route = read_flag(parser, json, "default_route");
	if (json_object_get(json, "shares_subnet"))
		nic->shares_subnet = read_flag(parser, json, "shares_subnet");
	if (json_object_get(json, "named"))
		nic->network_named = read_word(parser, json, "named",
					       capture_namings, NAMING_COUNT);
}

static void read_nic(struct parser *parser, const json_t *json, void *item)
{
	struct nic *nic = item;

	copy_name(parser, read_text(parser, json, "name"), nic->name,
		  sizeof(nic->name));
	nic->port = read_number(parser, json, "port", INT_MAX);
	nic->up = read_flag(parser, json, "up");
	nic->inaccessible = read_flag(parser, json, "withheld");
	nic->excluded = read_flag(parser, json, "excluded");
	nic->link_layer = read_word(parser, json, "link_layer",
				    link_layer_names, LINK_LAYER_COUNT);
	nic->gid_prefix =
		(uint64_t) ((int64_t) read_id(parser, json, "subnet") + 1);
	nic->rate_mbps = read_mbps(parser, json, "rate_mbps");
	nic->override_mbps = read_mbps(parser, json, "override_mbps");
	nic->addr = read_pci(parser, json, "pci", true);
	nic->physfn = read_pci(parser, json, "physfn", true);
	nic->link = read_link(parser, json, "pcie");
	nic->max_link = read_link(parser, json, "max_pcie");

	nic->interfaces =
		read_array(parser, json, "interfaces", CAPTURE_MAX_ITEMS,
			   sizeof(struct interface), &nic->interface_count,
			   read_interface);
	read_bond(parser, json_object_get(json, "bond"), &nic->bond);
	read_optional_facts(parser, json, nic);
}

static void read_gpu(struct parser *parser, const json_t *json, void *item)
{
	struct gpu *gpu = item;

	gpu->addr = read_pci(parser, json, "pci", false);
	if (json_object_get(json, "withheld"))
		gpu->inaccessible = read_flag(parser, json, "withheld");
	gpu->vendor = read_word(parser, json, "vendor", gpu_vendor_names,
				GPU_VENDOR_COUNT);
	gpu->link = read_link(parser, json, "pcie");
	gpu->max_link = read_link(parser, json, "max_pcie");
	gpu->uplink = read_uplink(parser, json);
	if (json_object_get(json, "model"))
		gpu->model = read_model(parser, json);
}

static void read_path(struct parser *parser, const json_t *object,
		      const char *key, struct place *place)
{
	struct span path = read_text(parser, object, key), hop;

	while (span_next(&path, "/", &hop))
		expect(parser,
		       place->depth < PLACE_MAX_DEPTH &&
			       pci_parse_hop(hop, &place->path[place->depth++]),
		       key);
}

static void read_place(struct parser *parser, const json_t *json, void *item)
{
	struct device *device = item;

	device->addr = read_pci(parser, json, "pci", false);
	device->located = true;
	device->place.numa = read_id(parser, json, "numa");
	device->place.package = read_id(parser, json, "package");
	read_path(parser, json, "path", &device->place);
	read_path(parser, json, "live_path", &device->live);
}

static void read_numa(struct parser *parser, const json_t *json, void *item)
{
	struct numa_node *numa = item;

	numa->id = read_number(parser, json, "id", INT_MAX);
	numa->package = read_id(parser, json, "package");
	read_cpus(parser, json, &numa->cpus);
}

static void read_numbered_gpu(struct parser *parser, const json_t *json,
			      void *item)
{
	*(pci_addr_t *) item = pci_of(parser, json, "gpus", false);
}

static void read_process(struct parser *parser, const json_t *json,
			 struct process *process)
{
	expect(parser, json_is_object(json), "process");
	process->gpus = read_array(parser, json, "gpus", CAPTURE_MAX_ITEMS,
				   sizeof(pci_addr_t), &process->gpu_count,
				   read_numbered_gpu);
	process->numbering = read_word(parser, json, "numbering",
				       capture_numberings, NUMBERING_COUNT);
	read_cpus(parser, json, &process->binding);
	process->local_rank = read_id(parser, json, "local_rank");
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
	const json_t *provider = json_object_get(json, "provider");
	const struct nic_kind *kind =
		nic_kind_find(json_string_value(provider));

	expect(parser, kind && (!provider || json_is_string(provider)),
	       "provider");
	machine->provider = kind ? kind->provider : NULL;
	machine->nics =
		read_array(parser, json, "nics", CAPTURE_MAX_NICS,
			   sizeof(struct nic), &machine->nic_count, read_nic);
	machine->gpus =
		read_array(parser, json, "gpus", CAPTURE_MAX_GPUS,
			   sizeof(struct gpu), &machine->gpu_count, read_gpu);
	machine->devices = read_array(parser, json, "places", CAPTURE_MAX_ITEMS,
				      sizeof(struct device),
				      &machine->device_count, read_place);
	machine->numas = read_array(parser, json, "numa_nodes",
				    CAPTURE_MAX_NUMAS, sizeof(struct numa_node),
				    &machine->numa_count, read_numa);
	machine->placed_by_file = read_flag(parser, json, "placed_by_file");
	machine->prefixes_numbered = !parser->saw_prefix;
	machine_sort(machine);
	check_unique(parser, machine);
	machine->parts = PART_DEVICES | PART_NUMBERING | PART_NETWORKS |
			 PART_PLACES | PART_DATA_DIRECT;
}

static void check_version(struct parser *parser, const json_t *json)
{
	const char *format = json_string_value(json_object_get(json, "format"));
	int version;

	if (!span_is(span_of(format), CAPTURE_FORMAT))
		refuse(parser, "it is no capture; make one with fi_affinity "
			       "capture FILE");
	version = read_number(parser, json, "version", INT_MAX);
	expect(parser, version, "version");
	if (version > CAPTURE_VERSION)
		refuse(parser,
		       "it is of format version %d, newer than the %d that "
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
	if (!parser.ret) {
		read_machine(&parser, json, machine);
		read_process(&parser, json_object_get(json, "process"),
			     process);
	}
	json_decref(json);
	return parser.ret;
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
	if (ret) {
		error->guess = GUESS_NOTHING;
		snprintf(error->text, sizeof(error->text), "%s",
			 file_error(ret, CAPTURE_MAX_MIB).text);
		return is_resource_error(ret) ? ret : -FI_EINVAL;
	}
	ret = capture_parse(&text, machine, process, error);
	free(text.data);
	return ret;
}
