/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The two XML dialects.  hwloc's goes through expat too, because hwloc's own
 * importer trusts its input, and a bad file must not end the process.
 */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <expat.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "node/topology.h"

#define CLASS_NETWORK 0x02
#define CLASS_DISPLAY 0x03
#define CLASS_BRIDGE 0x06
#define CLASS_ACCELERATOR 0x12

/* The root of devices that the file puts under no CPU or host bridge. */
#define NO_CPU UINT16_MAX

/* What an open element means for the elements inside it. */
struct level {
	int numa;
	int package;
	size_t depth;	 /* of the path down to its children */
	pci_addr_t addr; /* PCI_NONE unless it may be a device */
	int base_class;
};

struct reader {
	XML_Parser parser;
	struct topology *topology;
	int ret;
	void (*read_element)(struct reader *reader, const char *name,
			     const char **attrs);
	uint16_t cpu_count;
	size_t nesting;
	struct level levels[TOPOLOGY_MAX_NESTING + 1];
	pci_addr_t path[PLACE_MAX_DEPTH + 1];
};

static void refuse(struct reader *reader, int ret, const char *cause, int limit)
{
	char *error = reader->topology->error;
	size_t size = sizeof(reader->topology->error);
	unsigned long line = XML_GetCurrentLineNumber(reader->parser);

	if (limit)
		snprintf(error, size, "line %lu: %s (the limit is %d)", line,
			 cause, limit);
	else
		snprintf(error, size, "line %lu: %s", line, cause);
	reader->ret = ret;
	XML_StopParser(reader->parser, XML_FALSE);
}

static struct span attribute(const char **attrs, const char *name)
{
	for (; *attrs; attrs += 2)
		if (!strcmp(attrs[0], name))
			return span_trim(span_of(attrs[1]));
	return span_of(NULL);
}

static int int_attribute(const char **attrs, const char *name)
{
	int value;

	return span_to_int(attribute(attrs, name), &value) ? value : UNKNOWN;
}

/* From "0x030200" or "0302 [10de:2330]". */
static int base_class_of(struct span text)
{
	uint64_t value;

	span_skip(&text, "0x");
	if (text.len > 2)
		text.len = 2;
	return span_take_number(&text, 16, 0xff, &value) ? (int) value :
							   UNKNOWN;
}

static void descend(struct reader *reader, pci_addr_t hop)
{
	struct level *level = &reader->levels[reader->nesting];

	if (level->depth > PLACE_MAX_DEPTH)
		refuse(reader, -FI_EINVAL, "PCI devices are nested too deep",
		       PLACE_MAX_DEPTH);
	else
		reader->path[level->depth++] = hop;
}

static void read_pci(struct reader *reader, struct span busid,
		     struct span class_text)
{
	struct level *level = &reader->levels[reader->nesting];

	if (!pci_parse(busid, &level->addr)) {
		refuse(reader, -FI_EINVAL,
		       "a PCI address is missing or garbled", 0);
		return;
	}
	level->base_class = base_class_of(class_text);

	/* What holds another device is a switch, whatever its class. */
	level[-1].addr = PCI_NONE;
	if (!level->depth)
		descend(reader, pci_cpu_root(NO_CPU));
	descend(reader, level->addr);
}

static void read_nccl_element(struct reader *reader, const char *name,
			      const char **attrs)
{
	struct level *level = &reader->levels[reader->nesting];

	if (!strcmp(name, "cpu")) {
		level->numa = int_attribute(attrs, "numaid");
		descend(reader, pci_cpu_root(reader->cpu_count++));
	} else if (!strcmp(name, "pci")) {
		read_pci(reader, attribute(attrs, "busid"),
			 attribute(attrs, "class"));
	}
}

/* The only member of a set such as "0x00000001,0x0", else UNKNOWN. */
static int only_member(struct span set)
{
	int member = UNKNOWN;
	uint64_t word;

	do {
		if (member > INT_MAX / 2)
			return UNKNOWN;
		if (member != UNKNOWN)
			member += 32;
		span_skip(&set, "0x");
		if (!span_take_number(&set, 16, UINT32_MAX, &word) || !word)
			continue;
		if (member != UNKNOWN || word & (word - 1))
			return UNKNOWN;
		member = __builtin_ctzll(word);
	} while (span_skip(&set, ","));
	return set.len ? UNKNOWN : member;
}

/* Its buses read "0000:[3a-4f]". */
static void read_host_bridge(struct reader *reader, struct span buses)
{
	uint64_t domain, bus;

	if (span_take_number(&buses, 16, UINT32_MAX, &domain) &&
	    span_skip(&buses, ":[") && span_take_number(&buses, 16, 0xff, &bus))
		descend(reader,
			pci_host_bridge((uint32_t) domain, (unsigned int) bus));
}

static void read_hwloc_element(struct reader *reader, const char *name,
			       const char **attrs)
{
	struct level *level = &reader->levels[reader->nesting];
	struct span type = attribute(attrs, "type");
	struct span busid = attribute(attrs, "pci_busid");
	struct span nodeset = attribute(attrs, "nodeset");

	if (strcmp(name, "object") != 0)
		return;
	if (busid.len)
		read_pci(reader, busid, attribute(attrs, "pci_type"));
	else if (span_is(type, "Bridge"))
		read_host_bridge(reader, attribute(attrs, "bridge_pci"));
	else if (nodeset.len)
		level->numa = only_member(nodeset);

	if (span_is(type, "Package"))
		level->package = int_attribute(attrs, "os_index");
}

static void start_element(void *arg, const char *name, const char **attrs)
{
	struct reader *reader = arg;
	struct level *level;

	if (reader->nesting == TOPOLOGY_MAX_NESTING) {
		refuse(reader, -FI_EINVAL, "elements are nested too deep",
		       TOPOLOGY_MAX_NESTING);
		return;
	}
	level = &reader->levels[++reader->nesting];
	*level = level[-1];
	level->addr = PCI_NONE;

	if (reader->read_element)
		reader->read_element(reader, name, attrs);
	else if (!strcmp(name, "system"))
		reader->read_element = read_nccl_element;
	else if (!strcmp(name, "topology"))
		reader->read_element = read_hwloc_element;
	else
		refuse(reader, -FI_EINVAL,
		       "the root is neither NCCL's <system> nor hwloc's "
		       "<topology>",
		       0);
}

static void add_device(struct reader *reader, const struct level *level)
{
	struct topology *topology = reader->topology;
	struct topology_device *device;

	if (topology->count == TOPOLOGY_MAX_DEVICES) {
		refuse(reader, -FI_EINVAL, "too many PCI devices",
		       TOPOLOGY_MAX_DEVICES);
		return;
	}
	device = ARRAY_PUSH(topology->devices, topology->count);
	if (!device) {
		refuse(reader, -FI_ENOMEM, "out of memory", 0);
		return;
	}
	device->addr = level->addr;
	device->is_gpu_or_nic = level->base_class == UNKNOWN ||
				level->base_class == CLASS_NETWORK ||
				level->base_class == CLASS_DISPLAY ||
				level->base_class == CLASS_ACCELERATOR;
	device->place.numa = level->numa;
	device->place.package = level->package;
	device->place.depth = level->depth - 1;
	memcpy(device->place.path, reader->path,
	       device->place.depth * sizeof(*reader->path));
}

static void end_element(void *arg, const char *name)
{
	struct reader *reader = arg;
	const struct level *level = &reader->levels[reader->nesting];

	(void) name;
	if (reader->ret)
		return;
	if (level->addr != PCI_NONE && level->base_class != CLASS_BRIDGE)
		add_device(reader, level);
	reader->nesting--;
}

int topology_parse(struct span xml, struct topology *topology)
{
	struct reader reader = {
		.parser = XML_ParserCreate(NULL),
		.topology = topology,
		.levels = {{.numa = UNKNOWN, .package = UNKNOWN}},
	};

	*topology = (struct topology){0};
	if (!reader.parser)
		return -FI_ENOMEM;
	XML_SetUserData(reader.parser, &reader);
	XML_SetElementHandler(reader.parser, start_element, end_element);

	if (!XML_Parse(reader.parser, xml.text, (int) xml.len, XML_TRUE) &&
	    !reader.ret) {
		enum XML_Error code = XML_GetErrorCode(reader.parser);

		snprintf(
			topology->error, sizeof(topology->error),
			"line %lu: truncated or malformed XML: %s",
			(unsigned long) XML_GetCurrentLineNumber(reader.parser),
			XML_ErrorString(code));
		reader.ret =
			code == XML_ERROR_NO_MEMORY ? -FI_ENOMEM : -FI_EINVAL;
	}
	XML_ParserFree(reader.parser);
	return reader.ret;
}
