/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>
#include <string.h>

#include "common/fatal.h"
#include "common/text.h"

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

struct printable printable(const char *text)
{
	json_t *utf8 = json_string(text);
	struct printable out = {""};
	bool in_c1 = false;
	size_t len = 0;

	for (; *text && len + sizeof("\\xff") < sizeof(out.text); text++) {
		unsigned char c = (unsigned char) *text;

		/* Both bytes of U+0080 to U+009F. */
		in_c1 = c == 0xc2 ? (unsigned char) text[1] <= 0x9f :
				    in_c1 && c >= 0x80 && c <= 0x9f;
		if (c < ' ' || c == 0x7f || in_c1 || (c > 0x7f && !utf8))
			len += (size_t) sprintf(out.text + len, "\\x%02x", c);
		else
			out.text[len++] = *text;
	}
	json_decref(utf8);
	return out;
}

json_t *json_of_name(const char *name)
{
	json_t *value;

	if (!name || !*name)
		return json_null();
	value = json_string(name);
	return value ? value : json_string(printable(name).text);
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

json_t *json_of_distance(const struct nic *nic, struct distance distance)
{
	return json_pack("{s:o, s:s, s:o}", "nic", json_of_name(nic->name),
			 "distance", distance_names[distance.kind].json,
			 "steps",
			 json_of_id(distance.kind == DISTANCE_SWITCH ?
					    (int) distance.steps :
					    UNKNOWN));
}

json_t *json_merge(json_t *object, json_t *more)
{
	json_object_update(need_memory(object), need_memory(more));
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
