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
#include "read/pci/topology.h"

#define CLASS_NETWORK 0x02
#define CLASS_DISPLAY 0x03
#define CLASS_BRIDGE 0x06
#define CLASS_ACCELERATOR 0x12

/* The root of devices that the file puts under no CPU or host bridge. */
#define NO_CPU UINT16_MAX

/* What an open element means for the elements inside it. */
struct level {
	int numa;
	uint64_t numas;
	int package;
	size_t depth;	 /* of the path down to its children */
	pci_addr_t addr; /* PCI_NONE unless it may be a device */
	int base_class;
};

struct parser {
	XML_Parser expat;
	struct topology *topology;
	int ret;
	void (*read_element)(struct parser *parser, const char *name,
			     const char **attrs);
	uint16_t cpu_count;
	unsigned int twin_count;
	size_t nesting;
	struct level levels[TOPOLOGY_MAX_NESTING + 1];
	pci_addr_t path[PLACE_MAX_DEPTH + 1];
};

static void refuse(struct parser *parser, int ret, const char *cause, int limit)
{
	char *error = parser->topology->error;
	size_t size = sizeof(parser->topology->error);
	unsigned long line = XML_GetCurrentLineNumber(parser->expat);

	if (limit)
		snprintf(error, size, "line %lu: %s (the limit is %d)", line,
			 cause, limit);
	else
		snprintf(error, size, "line %lu: %s", line, cause);
	parser->ret = ret;
	XML_StopParser(parser->expat, XML_FALSE);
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

static void descend(struct parser *parser, pci_addr_t hop)
{
	struct level *level = &parser->levels[parser->nesting];

	if (level->depth > PLACE_MAX_DEPTH)
		refuse(parser, -FI_EINVAL, "PCI devices are nested too deep",
		       PLACE_MAX_DEPTH);
	else
		parser->path[level->depth++] = hop;
}

/*
 * A file may give sibling switches one address.  Nesting is the distance, so a
 * switch that an earlier, closed one has named gets a name of its own.
 */
static void tell_apart(struct parser *parser, size_t depth)
{
	const struct topology *topology = parser->topology;
	pci_addr_t *hop = &parser->path[depth];

	for (size_t i = 0; i < topology->count; i++) {
		const struct place *place = &topology->devices[i].place;

		if (place->depth <= depth || place->path[depth] != *hop)
			continue;
		if (parser->twin_count == PCI_MAX_TWINS)
			refuse(parser, -FI_EINVAL,
			       "too many switches repeat an address",
			       PCI_MAX_TWINS);
		else
			*hop = pci_twin(*hop, ++parser->twin_count);
		return;
	}
}

static void read_pci(struct parser *parser, struct span busid,
		     struct span class_text)
{
	struct level *level = &parser->levels[parser->nesting];

	if (!pci_parse(busid, &level->addr)) {
		refuse(parser, -FI_EINVAL,
		       "a PCI address is missing or garbled", 0);
		return;
	}
	level->base_class = base_class_of(class_text);

	/* What holds another device is a switch, whatever its class. */
	if (level[-1].addr != PCI_NONE)
		tell_apart(parser, level->depth - 1);
	level[-1].addr = PCI_NONE;
	if (!level->depth)
		descend(parser, pci_cpu_root(NO_CPU));
	descend(parser, level->addr);
}

static void read_nccl_element(struct parser *parser, const char *name,
			      const char **attrs)
{
	struct level *level = &parser->levels[parser->nesting];

	if (!strcmp(name, "cpu")) {
		level->numa = int_attribute(attrs, "numaid");
		descend(parser, pci_cpu_root(parser->cpu_count++));
	} else if (!strcmp(name, "pci")) {
		read_pci(parser, attribute(attrs, "busid"),
			 attribute(attrs, "class"));
	}
}

/* The members below 64 of a set of several, else 0. */
static uint64_t several_members(struct span set)
{
	uint64_t members = 0, word;

	do {
		members <<= 32;
		span_skip(&set, "0x");
		if (span_take_number(&set, 16, UINT32_MAX, &word))
			members |= word;
	} while (span_skip(&set, ","));
	return set.len || !(members & (members - 1)) ? 0 : members;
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

static void read_nodeset(struct level *level, struct span nodeset)
{
	level->numa = only_member(nodeset);
	level->numas = several_members(nodeset);
}

/* Its buses read "0000:[3a-4f]". */
static void read_host_bridge(struct parser *parser, struct span buses)
{
	uint64_t domain, bus;

	if (span_take_number(&buses, 16, UINT32_MAX, &domain) &&
	    span_skip(&buses, ":[") && span_take_number(&buses, 16, 0xff, &bus))
		descend(parser,
			pci_host_bridge((uint32_t) domain, (unsigned int) bus));
}

static void read_hwloc_element(struct parser *parser, const char *name,
			       const char **attrs)
{
	struct level *level = &parser->levels[parser->nesting];
	struct span type = attribute(attrs, "type");
	struct span busid = attribute(attrs, "pci_busid");
	struct span nodeset = attribute(attrs, "nodeset");

	if (strcmp(name, "object") != 0)
		return;
	if (busid.len)
		read_pci(parser, busid, attribute(attrs, "pci_type"));
	else if (span_is(type, "Bridge"))
		read_host_bridge(parser, attribute(attrs, "bridge_pci"));
	else if (nodeset.len)
		read_nodeset(level, nodeset);

	if (span_is(type, "Package"))
		level->package = int_attribute(attrs, "os_index");
}

static void start_element(void *arg, const char *name, const char **attrs)
{
	struct parser *parser = arg;
	struct level *level;

	if (parser->nesting == TOPOLOGY_MAX_NESTING) {
		refuse(parser, -FI_EINVAL, "elements are nested too deep",
		       TOPOLOGY_MAX_NESTING);
		return;
	}
	level = &parser->levels[++parser->nesting];
	*level = level[-1];
	level->addr = PCI_NONE;

	if (parser->read_element)
		parser->read_element(parser, name, attrs);
	else if (!strcmp(name, "system"))
		parser->read_element = read_nccl_element;
	else if (!strcmp(name, "topology"))
		parser->read_element = read_hwloc_element;
	else
		refuse(parser, -FI_EINVAL,
		       "the root is neither NCCL's <system> nor hwloc's "
		       "<topology>",
		       0);
}

static void add_device(struct parser *parser, const struct level *level)
{
	struct topology *topology = parser->topology;
	struct topology_device *device;

	if (topology->count == TOPOLOGY_MAX_DEVICES) {
		refuse(parser, -FI_EINVAL, "too many PCI devices",
		       TOPOLOGY_MAX_DEVICES);
		return;
	}
	device = ARRAY_PUSH(topology->devices, topology->count);
	if (!device) {
		refuse(parser, -FI_ENOMEM, "out of memory", 0);
		return;
	}
	device->addr = level->addr;
	device->is_gpu_or_nic = level->base_class == UNKNOWN ||
				level->base_class == CLASS_NETWORK ||
				level->base_class == CLASS_DISPLAY ||
				level->base_class == CLASS_ACCELERATOR;
	device->numas = level->numas;
	device->place.numa = level->numa;
	device->place.package = level->package;
	device->place.depth = level->depth - 1;
	memcpy(device->place.path, parser->path,
	       device->place.depth * sizeof(*parser->path));
}

static void end_element(void *arg, const char *name)
{
	struct parser *parser = arg;
	const struct level *level = &parser->levels[parser->nesting];

	(void) name;
	if (parser->ret)
		return;
	if (level->addr != PCI_NONE && level->base_class != CLASS_BRIDGE)
		add_device(parser, level);
	parser->nesting--;
}

int topology_parse(struct span xml, struct topology *topology)
{
	struct parser parser = {
		.expat = XML_ParserCreate(NULL),
		.topology = topology,
		.levels = {{.numa = UNKNOWN,
			    .package = UNKNOWN,
			    .addr = PCI_NONE}},
	};

	*topology = (struct topology){0};
	if (!parser.expat)
		return -FI_ENOMEM;
	XML_SetUserData(parser.expat, &parser);
	XML_SetElementHandler(parser.expat, start_element, end_element);

	if (!XML_Parse(parser.expat, xml.text, (int) xml.len, XML_TRUE) &&
	    !parser.ret) {
		enum XML_Error code = XML_GetErrorCode(parser.expat);

		snprintf(topology->error, sizeof(topology->error),
			 "line %lu: truncated or malformed XML: %s",
			 (unsigned long) XML_GetCurrentLineNumber(parser.expat),
			 XML_ErrorString(code));
		parser.ret =
			code == XML_ERROR_NO_MEMORY ? -FI_ENOMEM : -FI_EINVAL;
	}
	XML_ParserFree(parser.expat);
	return parser.ret;
}
