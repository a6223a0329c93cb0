/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings that say something of particular NICs. */
#ifndef NICAFF_CONFIG_OVERRIDES_H
#define NICAFF_CONFIG_OVERRIDES_H

#include "base/report.h"
#include "config/settings.h"
#include "model/nic.h"

/* It means the NICs of its name, link layer or subnet; with none, all NICs. */
struct override {
	enum setting setting; /* SPEED, EXCLUDE or NETWORK */
	struct span name;
	enum link_layer link_layer;
	struct subnet subnet;
	uint64_t mbps;
};

struct overrides {
	struct override *items; /* the caller frees them */
	size_t count;
};

/* It borrows the settings' text.  Returns 0 or -FI_ENOMEM. */
int overrides_parse(struct overrides *overrides,
		    const struct settings *settings, struct reports *reports);

#endif
