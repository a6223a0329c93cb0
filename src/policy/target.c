/* SPDX-License-Identifier: BSD-2-Clause */
#include <stdio.h>

#include "policy/target.h"

static bool parse_uuid(struct span text, struct target *target)
{
	struct span digits = text;

	if (!span_skip(&digits, "GPU-") || !digits.len ||
	    text.len >= sizeof(target->uuid))
		return false;
	span_skip_any(&digits, "0123456789abcdefABCDEF-");
	span_copy(text, target->uuid, sizeof(target->uuid));
	return !digits.len;
}

bool target_parse(struct span text, struct target *target)
{
	*target = (struct target){.addr = PCI_NONE};
	text = span_trim(text);

	if (span_is(text, "cpu")) {
		target->kind = TARGET_CPU;
		return true;
	}
	if (span_skip(&text, "gpu:")) {
		text = span_trim(text);
		target->kind = span_is(text, "rank") ? TARGET_GPU_RANK :
						       TARGET_GPU_NUMBER;
		return target->kind == TARGET_GPU_RANK ||
		       span_to_int(text, &target->number);
	}
	if (parse_uuid(text, target)) {
		target->kind = TARGET_GPU_UUID;
		return true;
	}
	span_skip(&text, "pci:");
	target->kind = TARGET_PCI;
	return pci_parse(span_trim(text), &target->addr);
}

bool target_is_by_number(const struct target *target)
{
	return target->kind == TARGET_GPU_NUMBER ||
	       target->kind == TARGET_GPU_RANK;
}

unsigned int target_needs(const struct target *target)
{
	if (target_is_by_number(target) || target->kind == TARGET_GPU_UUID)
		return NODE_DEVICES | NODE_NUMBERING;
	return NODE_DEVICES;
}

static bool fail(struct target_error *error, const char *text)
{
	snprintf(error->text, sizeof(error->text), "%s", text);
	return false;
}

static bool resolve_number(const struct node *node, struct target *target,
			   struct target_error *error)
{
	const struct numbering *numbering = &node->numbering;
	size_t number = (size_t) target->number;

	if (numbering->doubt == NUMBERING_UNREADABLE)
		return fail(error,
			    "only a GPU runtime can tell which GPUs the UUIDs "
			    "in *_VISIBLE_DEVICES mean; give a PCI address");

	if (target->kind == TARGET_GPU_RANK) {
		if (!numbering->count)
			return true;
		if (node->local_rank != UNKNOWN)
			number = (size_t) node->local_rank % numbering->count;
	}
	if (number >= numbering->count) {
		snprintf(error->text, sizeof(error->text),
			 "the GPU number is out of range, as this process sees "
			 "%zu GPU%s; count from 0, after *_VISIBLE_DEVICES",
			 numbering->count, numbering->count == 1 ? "" : "s");
		return false;
	}
	target->addr = numbering->gpus[number];
	return true;
}

static bool resolve_uuid(const struct node *node, struct target *target,
			 struct target_error *error)
{
	size_t matches = 0;

	for (size_t i = 0; i < node->gpu_count; i++) {
		if (span_is_prefix_of(span_of(target->uuid),
				      node->gpus[i].uuid)) {
			target->addr = node->gpus[i].addr;
			matches++;
		}
	}
	if (matches > 1)
		return fail(error, "the UUID is ambiguous, as several GPUs' "
				   "begin so; give more of it");
	return matches || fail(error, "the NVIDIA driver shows no GPU with "
				      "this UUID; see nvidia-smi -L");
}

bool target_resolve(const struct node *node, struct target *target,
		    struct target_error *error)
{
	if (target_is_by_number(target))
		return resolve_number(node, target, error);
	if (target->kind == TARGET_GPU_UUID)
		return resolve_uuid(node, target, error);
	return target->kind == TARGET_CPU || node_device(node, target->addr) ||
	       fail(error, "this machine has no such PCI device; see lspci -D");
}
