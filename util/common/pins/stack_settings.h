/* SPDX-License-Identifier: BSD-2-Clause */
/* What NCCL and UCX would make of their settings, each by its own rules. */
#ifndef NICAFF_UTIL_COMMON_PINS_STACK_SETTINGS_H
#define NICAFF_UTIL_COMMON_PINS_STACK_SETTINGS_H

#include "model/nic.h"
#include "read/job/stack_setting.h"

/* From the environment, or else from NCCL's files or RCCL's. */
struct stack_setting nccl_setting(const char *variable);

/* Likewise from the ucx.conf files.  The variable may be a shell pattern. */
struct stack_setting ucx_setting(const char *variable);

/*
 * Whether a value of NCCL_IB_HCA or of UCX_NET_DEVICES selects the port.  To
 * NCCL, -1 is any port.
 */
bool nccl_selects(const char *list, const struct nic *nic, int port);
bool ucx_selects(const char *list, const struct nic *nic, int port);

/* NCCL ignores the rest of a list. */
#define NCCL_MAX_ENTRIES 32

#endif
