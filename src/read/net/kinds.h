/* SPDX-License-Identifier: BSD-2-Clause */
/* Reading the NICs of one kind. */
#ifndef NICAFF_READ_NET_KINDS_H
#define NICAFF_READ_NET_KINDS_H

#include "read/reader.h"

/* It stops counting at enough. */
size_t nic_kind_count(struct reader *reader, const struct nic_kind *kind,
		      size_t enough);
bool nic_kind_is_present(const struct nic_kind *kind);

/* Fills in the machine's NICs, up to their PCI addresses. */
void nic_kind_read(struct reader *reader, const struct nic_kind *kind);

/* The sources, one file each. */
size_t verbs_count(struct reader *reader, size_t enough);
void verbs_read(struct reader *reader);
size_t efa_count(struct reader *reader, size_t enough);
void efa_read(struct reader *reader);
size_t cxi_count(struct reader *reader, size_t enough);
void cxi_read(struct reader *reader);

#endif
