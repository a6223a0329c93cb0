/* SPDX-License-Identifier: BSD-2-Clause */
/* Whether the kernel lets the NICs that ranks get reach each other. */
#ifndef NICAFF_MODEL_RAILS_H
#define NICAFF_MODEL_RAILS_H

#include "model/nic.h"

enum rails_state {
	RAILS_NOT_ASKED,
	RAILS_CONNECTED,
	RAILS_NO_ANSWER, /* the kernel could not be asked */

	/* These hold of a pair. */
	RAILS_NO_ROUTE,	 /* from one's address and interface to the other's */
	RAILS_NOT_LOCAL, /* what one sends, the other does not accept */
	RAILS_ARP_FILTERED, /* the other does not answer its ARP requests */
	RAILS_STATE_COUNT,
};

struct rails {
	enum rails_state state;
	char from[NIC_NAME_SIZE], to[NIC_NAME_SIZE]; /* the pair that fails */
};

#endif
