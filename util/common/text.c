/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/common.h"

static const struct {
	const char *code, *json;
} distance_names[DISTANCE_KIND_COUNT] = {
	[DISTANCE_SWITCH] = {"PIX", "switch"},
	[DISTANCE_HOST_BRIDGE] = {"PHB", "host-bridge"},
	[DISTANCE_NUMA] = {"NODE", "numa"},
	[DISTANCE_PACKAGE] = {"SYS", "package"},
	[DISTANCE_SYSTEM] = {"SYS", "machine"},
	[DISTANCE_UNKNOWN] = {"?", "unknown"},
};

char *text_vnew(const char *fmt, va_list args)
{
	char *text;

	return need_memory(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *text_new(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = text_vnew(fmt, args);
	va_end(args);
	return text;
}

bool is_utf8(const char *text)
{
	json_t *string = json_string(text);

	json_decref(string);
	return string != NULL;
}

size_t control_length(const char *text, bool utf8)
{
	const unsigned char *c = (const unsigned char *) text;

	if (*c < ' ' || *c == 0x7f || (*c > 0x7f && !utf8))
		return 1;
	return c[0] == 0xc2 && c[1] <= 0x9f ? 2 : 0; /* U+0080 to U+009F */
}

struct printable printable(const char *text)
{
	struct printable out = {""};
	bool utf8 = is_utf8(text);
	char *end = out.text;

	while (*text && end + sizeof("\\xc2\\x80") < out.text + sizeof(out)) {
		size_t len = control_length(text, utf8);

		if (!len)
			*end++ = *text++;
		while (len--)
			end += sprintf(end, "\\x%02x", (unsigned char) *text++);
	}
	return out;
}

void print_escaped(const char *text, const char *ampersand)
{
	struct printable safe = printable(text);

	for (const char *c = safe.text; *c; c++) {
		if (*c == '&')
			fputs(ampersand, stdout);
		else
			printf("%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
	}
}

json_t *json_of_name(const char *name)
{
	if (!name || !*name)
		return json_null();
	return json_string(is_utf8(name) ? name : printable(name).text);
}

json_t *json_of_pci(pci_addr_t addr)
{
	return addr == PCI_NONE ? json_null() :
				  json_string(pci_text(addr).text);
}

json_t *json_of_id(int id)
{
	return id == UNKNOWN ? json_null() : json_integer(id);
}

json_t *json_of_gbps(uint64_t mbps)
{
	if (mbps % 1000)
		return json_real((double) mbps / 1000);
	return mbps ? json_integer((json_int_t) (mbps / 1000)) : json_null();
}

json_t *json_of_distance(const struct nic_candidate *candidate)
{
	struct distance distance = candidate->distance;
	int steps = distance.kind == DISTANCE_SWITCH ? (int) distance.steps :
						       UNKNOWN;

	return json_pack("{s:o, s:s, s:o}", "nic",
			 json_of_name(candidate->nic->name), "distance",
			 distance_names[distance.kind].json, "steps",
			 json_of_id(steps));
}

json_t *json_merge(json_t *object, json_t *more)
{
	json_object_update(object, more);
	json_decref(more);
	return object;
}

void json_print(json_t *value, FILE *out)
{
	json_dumpf(need_memory(value), out,
		   JSON_INDENT(2) | JSON_REAL_PRECISION(10));
	fputc('\n', out);
	json_decref(value);
}

struct sentence cell_of_id(int id)
{
	return id == UNKNOWN ? sentence("-") : sentence("%d", id);
}

struct sentence cell_of_gbps(uint64_t mbps)
{
	return sentence("%s", mbps ? decimal_text(mbps).text : "-");
}

static bool is_from_nccl_file(const struct device *device)
{
	return device->place.depth &&
	       !pci_is_host_bridge(device->place.path[0]);
}

const char *distance_code(const struct machine *machine,
			  const struct nic_ranking *ranking,
			  const struct nic_candidate *candidate)
{
	const struct device *target, *nic;
	unsigned int steps_per_switch;

	if (candidate->distance.kind != DISTANCE_SWITCH)
		return distance_names[candidate->distance.kind].code;
	target = machine_device(machine, ranking->addr);
	nic = device_of_nic(machine, candidate->nic);

	/* Such a file has one level for a switch, and not one for each port. */
	steps_per_switch =
		is_from_nccl_file(target) && is_from_nccl_file(nic) ? 1 : 2;

	/* The plan counts the target's steps alone, but PIX holds for both. */
	if (candidate->distance.steps > steps_per_switch ||
	    distance_between(machine, nic, target).steps > steps_per_switch)
		return "PXB";
	return distance_names[DISTANCE_SWITCH].code;
}

char *list_of_set(const struct cpuset *set)
{
	char *text = NULL;
	size_t size;
	FILE *out = need_memory(open_memstream(&text, &size));

	for (unsigned int first = cpuset_next(set, 0), last; first < CPUSET_MAX;
	     first = cpuset_next(set, last + 1)) {
		for (last = first; cpuset_has(set, last + 1);)
			last++;
		fprintf(out, "%s%u", ftell(out) ? "," : "", first);
		if (last > first)
			fprintf(out, "-%u", last);
	}
	fclose(out);
	return need_memory(text);
}

const char *nic_state(const struct nic *nic)
{
	if (!nic->up)
		return "down";
	if (nic->excluded)
		return "excluded";
	return nic->inaccessible ? "withheld" : "up";
}

size_t count_members_up(const struct bond *bond)
{
	size_t count = 0;

	for (size_t i = 0; i < bond->member_count; i++)
		count += bond->members[i].up;
	return count;
}
