/* SPDX-License-Identifier: BSD-2-Clause */
#include "config/target.h"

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
	*target = (struct target){.kind = TARGET_INVALID, .addr = PCI_NONE};
	text = span_trim(text);

	if (span_is(text, "cpu")) {
		target->kind = TARGET_CPU;
	} else if (span_skip(&text, "gpu:")) {
		text = span_trim(text);
		if (span_is(text, "rank"))
			target->kind = TARGET_GPU_RANK;
		else if (span_to_int(text, &target->number))
			target->kind = TARGET_GPU_NUMBER;
	} else if (parse_uuid(text, target)) {
		target->kind = TARGET_GPU_UUID;
	} else {
		span_skip(&text, "pci:");
		if (pci_parse(span_trim(text), &target->addr))
			target->kind = TARGET_PCI;
	}
	return target->kind != TARGET_INVALID;
}

bool target_is_by_number(const struct target *target)
{
	return target->kind == TARGET_GPU_NUMBER ||
	       target->kind == TARGET_GPU_RANK;
}

unsigned int target_needs(const struct target *target)
{
	if (target_is_by_number(target) || target->kind == TARGET_GPU_UUID)
		return PART_DEVICES | PART_NUMBERING;
	return PART_DEVICES;
}
