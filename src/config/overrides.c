/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>
#include <rdma/fi_errno.h>

#include "base/array.h"
#include "config/overrides.h"

#define PADDING "\"'" SPAN_BLANKS
#define SEPARATORS ",;" PADDING

static int add(struct overrides *overrides, struct override override)
{
	struct override *added = ARRAY_PUSH(overrides->items, overrides->count);

	if (!added)
		return -FI_ENOMEM;
	*added = override;
	return 0;
}

static int parse_excluded(struct overrides *overrides, struct span text)
{
	struct override override = {.setting = SETTING_EXCLUDE};
	int ret = 0;

	while (!ret && span_next(&text, SEPARATORS, &override.name))
		ret = add(overrides, override);
	return ret;
}

static bool looks_like_subnet(struct span word)
{
	return memchr(word.text, '/', word.len);
}

static int parse_network(struct overrides *overrides,
			 const struct settings *settings,
			 struct reports *reports)
{
	struct span text = span_of(settings->values[SETTING_NETWORK]);
	struct span word;
	int ret = 0;

	while (!ret && span_next(&text, SEPARATORS, &word)) {
		struct override override = {.setting = SETTING_NETWORK};

		if (span_is(word, "infiniband") || span_is(word, "ib"))
			override.link_layer = LINK_INFINIBAND;
		else if (span_is(word, "ethernet") || span_is(word, "eth") ||
			 span_is(word, "roce"))
			override.link_layer = LINK_ETHERNET;
		else if (!subnet_parse(word, &override.subnet))
			override = (struct override){.setting = SETTING_NETWORK,
						     .name = word};

		if (override.name.len && looks_like_subnet(word))
			report_add(
				reports,
				setting_report_id(settings, SETTING_NETWORK),
				"write it as in 192.0.2.0/24",
				"%s: \"%.*s\" is not an IP subnet",
				setting_source(settings, SETTING_NETWORK).text,
				SPAN_ARG(word));
		else
			ret = add(overrides, override);
	}
	return ret;
}

/* "GB" is no unit here: to some it means bytes, and to others bits. */
static bool is_unit(struct span word)
{
	static const char *const units[] = {"Gbit/s", "Gbps", "Gb/sec", "Gb/s",
					    "Gbit",   "Gb",   "G",	NULL};

	if (word.len >= 2 && !memcmp(word.text, "GB", 2))
		return false;
	for (size_t i = 0; units[i]; i++)
		if (span_is(word, units[i]))
			return true;
	return false;
}

static bool take_speed(struct span *text, uint64_t *mbps)
{
	struct span after;

	span_skip_any(text, PADDING);
	if (!span_take_thousandths(text, mbps) || !*mbps ||
	    *mbps > NIC_MAX_MBPS)
		return false;
	after = *text;
	span_skip_any(&after, SPAN_BLANKS);
	if (is_unit(span_take_until(&after, SEPARATORS)))
		*text = after;
	return !span_take_until(text, SEPARATORS).len;
}

/* Takes "SPEED" or "NIC=SPEED", and the separator after it. */
static bool take_item(struct span *text, struct span *name, uint64_t *mbps)
{
	struct span after = *text;

	span_skip_any(&after, PADDING);
	*name = span_take_until(&after, "=" SEPARATORS);
	span_skip_any(&after, PADDING);
	if (span_skip(&after, "=") && name->len)
		*text = after;
	else
		name->len = 0;
	if (!take_speed(text, mbps))
		return false;
	span_skip_any(text, SEPARATORS);
	return true;
}

/* A bare speed may only come first, so that "2,5" is not read as 5. */
static bool speeds_are_readable(struct span text)
{
	struct span name;
	uint64_t mbps;

	for (bool first = true; text.len; first = false)
		if (!take_item(&text, &name, &mbps) || !(first || name.len))
			return false;
	return true;
}

static int parse_speeds(struct overrides *overrides,
			const struct settings *settings,
			struct reports *reports)
{
	struct span text = span_of(settings->values[SETTING_SPEED]);
	struct override override = {.setting = SETTING_SPEED};
	int ret = 0;

	if (!speeds_are_readable(text)) {
		report_add(
			reports, setting_report_id(settings, SETTING_SPEED),
			"give gigabits per second, above 0 and up to " TEXT_OF(
				NIC_MAX_GBPS) ", as in 800 or "
					      "mlx5_0=800,mlx5_1=200",
			"%s \"%.*s\" is ignored",
			setting_source(settings, SETTING_SPEED).text,
			SPAN_ARG(text));
		return 0;
	}
	while (!ret && text.len &&
	       take_item(&text, &override.name, &override.mbps))
		ret = add(overrides, override);
	return ret;
}

int overrides_parse(struct overrides *overrides,
		    const struct settings *settings, struct reports *reports)
{
	int ret = parse_speeds(overrides, settings, reports);

	if (!ret)
		ret = parse_excluded(
			overrides, span_of(settings->values[SETTING_EXCLUDE]));
	if (!ret)
		ret = parse_network(overrides, settings, reports);
	return ret;
}
