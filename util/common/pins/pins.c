/* SPDX-License-Identifier: BSD-2-Clause */
#include <string.h>

#include "base/array.h"
#include "common/fatal.h"
#include "common/pins/pins.h"

struct pin *pins_find(const struct pins *pins, const char *variable)
{
	for (size_t i = 0; i < pins->count; i++)
		if (!strcmp(pins->items[i].variable, variable))
			return &pins->items[i];
	return NULL;
}

struct pin *pins_set(struct pins *pins, const char *variable, const char *value)
{
	struct pin *pin = pins_find(pins, variable);

	if (!pin) {
		pin = need_memory(ARRAY_PUSH(pins->items, pins->count));
		pin->variable = need_memory(strdup(variable));
	}
	free(pin->value);
	pin->value = value ? need_memory(strdup(value)) : NULL;
	return pin;
}

void pins_impose(struct pins *pins, const char *variable, const char *value)
{
	struct pin *pin = pins_set(pins, variable, value);

	pin->replaces = pin->lasts = true;
}

void pins_free(struct pins *pins)
{
	for (size_t i = 0; i < pins->count; i++) {
		free(pins->items[i].variable);
		free(pins->items[i].value);
	}
	free(pins->items);
}
