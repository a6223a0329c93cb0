/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Nodes with the same subnets on the same rails are a pod, and each subnet
 * belongs to the largest pod that has it.  A node is held against the pod that
 * most of its subnets belong to, unless that is its own.
 */
#include "compare/fleet.h"

/* A pod goes by its first member. */
struct pods {
	const struct kind *kind;
	enum rail_sign sign;
	size_t *of_member, *sizes, largest;
	json_t *of_subnet;
};

static const char *subnet_at(const struct pods *pods, size_t member,
			     size_t place)
{
	return rail_at(&pods->kind->members[member].match, place, pods->sign);
}

static void sort_into_pods(struct pods *pods)
{
	json_t *of_subnets = json_object();

	for (size_t i = 0; i < pods->kind->count; i++) {
		char *subnets = NULL;
		size_t size, known = 0, pod;
		FILE *out = need_memory(open_memstream(&subnets, &size));

		for (size_t at = 0; at < pods->kind->usual.count; at++) {
			known += subnet_at(pods, i, at) &&
				 fputs(subnet_at(pods, i, at), out) >= 0;
			fputc(' ', out);
		}
		fclose(out);
		pod = (size_t) json_integer_value(
			json_entry(of_subnets, need_memory(subnets),
				   json_integer((json_int_t) i)));
		pods->of_member[i] = pod;
		pods->sizes[pod] += known > 0;
		if (pods->sizes[pod] > pods->sizes[pods->largest])
			pods->largest = pod;
		free(subnets);
	}
	json_decref(of_subnets);
}

static void claim_subnets(const struct pods *pods, size_t pod)
{
	for (size_t at = 0; at < pods->kind->usual.count; at++) {
		const char *subnet = subnet_at(pods, pod, at);
		json_t *owner;

		if (!subnet)
			continue;
		owner = json_entry(pods->of_subnet, subnet,
				   json_integer((json_int_t) pod));
		if (pods->sizes[pod] > pods->sizes[json_integer_value(owner)])
			json_integer_set(owner, (json_int_t) pod);
	}
}

static void judge(const struct pods *pods, size_t member, uint64_t *ballots)
{
	struct member *members = pods->kind->members;
	size_t own = pods->of_member[member], count = 0, peer;
	bool is_alone = pods->sizes[own] == 1;
	enum rails_trust trust = is_alone ? TRUST_ALL : TRUST_IF_NEAR;

	for (size_t at = 0; at < pods->kind->usual.count; at++) {
		const char *subnet = subnet_at(pods, member, at);
		size_t pod =
			subnet ? (size_t) json_integer_value(json_object_get(
					 pods->of_subnet, subnet)) :
				 own;

		if (pod != own)
			ballots[count++] =
				(uint64_t) pods->sizes[pod] << 32 | pod;
	}

	/* IP is routed between pods, but an InfiniBand subnet is not. */
	if (count)
		peer = (uint32_t) vote(ballots, count);
	else if (is_alone && pods->sign == BY_IB_PREFIX)
		peer = pods->largest;
	else
		return;
	differences_add_rails(
		&members[member].match, &members[peer].match, pods->sign,
		pods->sizes[peer] > pods->sizes[own] ? trust : TRUST_PLACES);
}

static void find_strays(const struct kind *kind, enum rail_sign sign)
{
	struct pods pods = {kind, sign, .of_subnet = json_object()};
	uint64_t *ballots;

	need_memory(ARRAY_NEW(pods.of_member, kind->count));
	need_memory(ARRAY_NEW(pods.sizes, kind->count));
	need_memory(ARRAY_NEW(ballots, kind->usual.count));
	sort_into_pods(&pods);
	for (size_t i = 0; i < kind->count; i++)
		if (pods.sizes[i])
			claim_subnets(&pods, i);
	for (size_t i = 0; i < kind->count; i++)
		judge(&pods, i, ballots);
	free(ballots);
	free(pods.of_member);
	free(pods.sizes);
	json_decref(pods.of_subnet);
}

static json_t *rail_json(const struct kind *kind, size_t place,
			 enum rail_sign sign)
{
	json_t *counts = json_object(), *rail = json_null();
	json_int_t known = 0, most = 0;
	const char *commonest = NULL;

	for (size_t i = 0; i < kind->count; i++) {
		const char *subnet =
			rail_at(&kind->members[i].match, place, sign);

		known += subnet != NULL;
		if (subnet && json_count(counts, subnet) > most) {
			most++;
			commonest = subnet;
		}
	}
	if (known)
		rail = json_pack("{s:s, s:I, s:I, s:I}", "commonest", commonest,
				 "nodes", most, "different",
				 (json_int_t) json_object_size(counts), "known",
				 known);
	json_decref(counts);
	return rail;
}

json_t *kind_compare_rails(const struct kind *kind)
{
	json_t *rails = json_array();

	find_strays(kind, BY_IB_PREFIX);
	find_strays(kind, BY_IP_SUBNET);
	for (size_t at = 0; at < kind->usual.count; at++) {
		const struct profile_part *parts = kind->usual.parts,
					  *nic = &parts[at];
		const struct profile_part *gpu =
			nic->partner == NO_PART ? NULL : &parts[nic->partner];
		json_t *subnet = rail_json(kind, at, BY_IP_SUBNET),
		       *prefix = rail_json(kind, at, BY_IB_PREFIX);

		if (json_is_null(subnet) && json_is_null(prefix))
			continue;
		json_append(rails,
			    json_pack("{s:s, s:o, s:o, s:o, s:o}", "name",
				      gpu ? gpu->name : "CPUs", "gpu",
				      json_of_pci(gpu ? gpu->addr : PCI_NONE),
				      "nic", json_of_name(nic->name),
				      "ip_subnet", subnet, "ib_prefix",
				      prefix));
	}
	return rails;
}
