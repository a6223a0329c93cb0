/* SPDX-License-Identifier: BSD-2-Clause */
/* The keys and words are those of stored captures, and must not change. */
#include <limits.h>

#include "base/array.h"
#include "model/fields.h"

#define MAX_GPUS 1024
#define MAX_NICS 4096
#define MAX_NUMAS 1024
#define MAX_ITEMS 16384

/* These describe a member of the struct that OWNER names. */
#define MEMBER(member) (((OWNER *) NULL)->member)
#define OF(kind, member)                                                       \
	.type = FIELD_##kind, .offset = offsetof(OWNER, member),               \
	.size = sizeof(__typeof__(MEMBER(member)))
#define NUMBER(member) OF(NUMBER, member), .max = INT_MAX
#define MBPS(member) OF(NUMBER, member), .max = (size_t) NIC_MAX_MBPS
#define WORD(member, all)                                                      \
	OF(WORD, member), .words = (all), .max = ARRAY_SIZE(all)
#define RECORD(member, table) OF(RECORD, member), .rows = (table)
#define LIST(kind, member, count, most)                                        \
	.type = FIELD_##kind, .offset = offsetof(OWNER, member),               \
	.size = sizeof(*MEMBER(member)), .max_count = (most),                  \
	.count_offset = offsetof(OWNER, count)
#define RECORDS(member, count, most, table)                                    \
	LIST(RECORD, member, count, most), .rows = (table)
#define REQUIRED .required = true
#define SPARSE .sparse = true
#define COMPARED(how, id) .compared = (how), .difference = (id)

static const char *const addresses[ADDRESS_KIND_COUNT] = {
	[ADDRESS_UNKNOWN] = "unknown",
	[ADDRESS_NONE] = "none",
	[ADDRESS_IPV6] = "ipv6",
	[ADDRESS_IPV4] = "ipv4",
};

static const char *const namings[NAMING_COUNT] = {
	[NOT_NAMED] = "no",
	[NAMED_BY_LINK_LAYER] = "link-layer",
	[NAMED_ITSELF] = "itself",
};

static const char *const numberings[NUMBERING_COUNT] = {
	[NUMBERING_SURE] = "sure",
	[NUMBERING_MIXED_MODELS] = "mixed-models",
	[NUMBERING_UNREADABLE] = "unreadable",
	[NUMBERING_ASSUMED] = "assumed",
};

static const char *const rails_states[RAILS_STATE_COUNT] = {
	[RAILS_NOT_ASKED] = "not-asked", [RAILS_CONNECTED] = "connected",
	[RAILS_NO_ANSWER] = "no-answer", [RAILS_NO_ROUTE] = "no-route",
	[RAILS_NOT_LOCAL] = "not-local", [RAILS_ARP_FILTERED] = "arp-filtered",
};

#define OWNER struct uplink
static const struct field uplink_fields[] = {
	{"pci", OF(PCI, bridge), REQUIRED},
	{"pcie", OF(LINK, link), REQUIRED,
	 COMPARED(MORE_IS_BETTER, "other-pcie-link")},
	{"max_pcie", OF(LINK, max_link), REQUIRED},
	{0},
};
#undef OWNER

#define OWNER struct bond_member
static const struct field member_fields[] = {
	{"name", OF(NAME, name), REQUIRED},
	{"up", OF(FLAG, up), REQUIRED},
	{"mbps", MBPS(mbps), SPARSE},
	{0},
};
#undef OWNER

#define OWNER struct bond
static const struct field bond_fields[] = {
	{"name", OF(NAME, name), REQUIRED},
	{"mbps", MBPS(mbps), REQUIRED},
	{"shared", OF(FLAG, shared), REQUIRED},
	{"802_3ad", OF(FLAG, is_802_3ad), SPARSE},
	{"members", RECORDS(members, member_count, MAX_ITEMS, member_fields),
	 REQUIRED, COMPARED(MORE_IS_BETTER, "other-state")},
	{0},
};
#undef OWNER

#define OWNER struct nic
const struct field nic_fields[] = {
	{"name", OF(NAME, name), REQUIRED},
	{"port", NUMBER(port), REQUIRED},
	{"up", OF(FLAG, up), REQUIRED, COMPARED(MORE_IS_BETTER, "other-state")},
	{"withheld", OF(FLAG, inaccessible), REQUIRED},
	{"excluded", OF(FLAG, excluded), REQUIRED},
	{"link_layer", WORD(link_layer, link_layer_names), REQUIRED,
	 COMPARED(MUST_BE_EQUAL, "other-link-layer")},
	{"subnet", OF(PREFIX_NUMBER, gid_prefix), REQUIRED},
	{"rate_mbps", MBPS(rate_mbps), REQUIRED,
	 COMPARED(MORE_IS_BETTER, "other-speed")},
	{"override_mbps", MBPS(override_mbps), REQUIRED},
	{"pci", OF(PCI, addr)},
	{"physfn", OF(PCI, physfn)},
	{"pcie", OF(LINK, link), REQUIRED,
	 COMPARED(MORE_IS_BETTER, "other-pcie-link")},
	{"max_pcie", OF(LINK, max_link), REQUIRED},
	{"interfaces", LIST(NAME, interfaces, interface_count, MAX_ITEMS),
	 REQUIRED},
	{"bond", RECORD(bond, bond_fields), REQUIRED},
	{"interface_mbps", MBPS(interface_mbps)},
	{"model", OF(MODEL, model), COMPARED(ANY_WILL_DO, "other-model")},
	{"data_direct", OF(PCI, data_direct)},
	{"address", WORD(address, addresses),
	 COMPARED(MORE_IS_BETTER, "other-address")},
	{"default_route", OF(FLAG, default_route)},
	{"shares_subnet", OF(FLAG, shares_subnet)},
	{"named", WORD(network_named, namings)},
	{"uplink", RECORD(uplink, uplink_fields)},
	{"card_pcie", OF(LINK, card_link)},
	{"mtu", NUMBER(mtu), SPARSE, COMPARED(MUST_BE_EQUAL, "other-mtu")},
	{"active_ports", OF(NUMBER, active_ports), .max = UINT32_MAX},
	{"iwarp", OF(FLAG, is_iwarp), SPARSE},
	{"software", OF(FLAG, is_software), SPARSE},
	{"answers_any_arp", OF(FLAG, answers_any_arp), SPARSE},
	{"source_interface", OF(NAME, source.interface), SPARSE},
	{"not_in_provider", OF(FLAG, not_in_provider), SPARSE},
	{"ip_subnets", LIST(SUBNET, subnets, subnet_count, MAX_ITEMS),
	 .is_address = true},
	{"ib_prefix", OF(PREFIX, gid_prefix), .is_address = true},
	{0},
};
#undef OWNER

#define OWNER struct gpu
const struct field gpu_fields[] = {
	{"pci", OF(PCI, addr), REQUIRED},
	{"withheld", OF(FLAG, inaccessible)},
	{"vendor", WORD(vendor, gpu_vendor_names), REQUIRED},
	{"pcie", OF(LINK, link), REQUIRED,
	 COMPARED(MORE_IS_BETTER, "other-pcie-link")},
	{"max_pcie", OF(LINK, max_link), REQUIRED},
	{"model", OF(MODEL, model), COMPARED(ANY_WILL_DO, "other-model")},
	{"uplink", RECORD(uplink, uplink_fields)},
	{0},
};
#undef OWNER

#define OWNER struct device
static const struct field place_fields[] = {
	{"pci", OF(PCI, addr), REQUIRED},
	{"numa", OF(ID, place.numa), REQUIRED},
	{"package", OF(ID, place.package), REQUIRED},
	{"path", OF(PATH, place), REQUIRED},
	{"live_path", OF(PATH, live), REQUIRED},
	{0},
};
#undef OWNER

#define OWNER struct numa_node
static const struct field numa_fields[] = {
	{"id", NUMBER(id), REQUIRED},
	{"package", OF(ID, package), REQUIRED},
	{"cpus", OF(CPUS, cpus), REQUIRED},
	{0},
};
#undef OWNER

#define OWNER struct rails
static const struct field rails_fields[] = {
	{"state", WORD(state, rails_states), REQUIRED,
	 COMPARED(LESS_IS_BETTER, "other-routing")},
	{"from", OF(NAME, from)},
	{"to", OF(NAME, to)},
	{0},
};
#undef OWNER

#define OWNER struct machine
const struct field machine_fields[] = {
	{"provider", OF(PROVIDER, provider)},
	{"nics", RECORDS(nics, nic_count, MAX_NICS, nic_fields), REQUIRED},
	{"gpus", RECORDS(gpus, gpu_count, MAX_GPUS, gpu_fields), REQUIRED},
	{"places", RECORDS(devices, device_count, MAX_ITEMS, place_fields),
	 REQUIRED},
	{"placed_by_file", OF(FLAG, placed_by_file), REQUIRED},
	{"numa_nodes", RECORDS(numas, numa_count, MAX_NUMAS, numa_fields),
	 REQUIRED, COMPARED(MUST_BE_EQUAL, "other-numa")},
	{"rails", RECORD(rails, rails_fields)},
	{0},
};
#undef OWNER

#define OWNER struct process
const struct field process_fields[] = {
	{"gpus", LIST(PCI, gpus, gpu_count, MAX_ITEMS), REQUIRED},
	{"numbering", WORD(numbering, numberings), REQUIRED},
	{"cpus", OF(CPUS, binding), REQUIRED},
	{"local_rank", OF(ID, local_rank), REQUIRED},
	{0},
};
#undef OWNER

uint64_t field_get(const struct field *field, const void *value)
{
	if (field->type == FIELD_FLAG || field->type == FIELD_NAME)
		return *(const unsigned char *) value;
	return field->size == sizeof(uint32_t) ? *(const uint32_t *) value :
						 *(const uint64_t *) value;
}

void field_set(const struct field *field, void *value, uint64_t number)
{
	if (field->size == sizeof(uint32_t))
		*(uint32_t *) value = (uint32_t) number;
	else
		*(uint64_t *) value = number;
}
