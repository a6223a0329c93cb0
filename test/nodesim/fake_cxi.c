/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * libcxi-fi.so: a stand-in for libfabric's cxi provider, which Debian and
 * conda-forge lack.  It lists the NICs in /sys/class/cxi, and opens fabrics and
 * domains that can only be closed.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_errno.h>
#include <rdma/providers/fi_prov.h>

/* The signatures are libfabric's. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(bugprone-easily-swappable-parameters) */

#define SYS_CXI "/sys/class/cxi"

/* libfabric exports nothing that makes or copies a fid_nic. */
struct nic {
	struct fid_nic fid; /* first, so that a fid is its NIC */
	struct fi_device_attr device;
	struct fi_bus_attr bus;
	struct fi_link_attr link;
	char name[NAME_MAX + 1];
};

static struct fi_provider provider;

static void *allocated(void *block)
{
	if (!block)
		abort();
	return block;
}

static int close_fid(struct fid *fid)
{
	free(fid);
	return 0;
}

static struct fid_nic *copy_nic(const struct nic *nic)
{
	struct nic *copy = allocated(malloc(sizeof(*copy)));

	*copy = *nic;
	copy->device.name = copy->name;
	copy->fid.device_attr = &copy->device;
	copy->fid.bus_attr = &copy->bus;
	copy->fid.link_attr = &copy->link;
	return &copy->fid;
}

static int control_nic(struct fid *fid, int command, void *arg)
{
	if (command != FI_DUP)
		return -FI_ENOSYS;
	*(struct fid_nic **) arg = copy_nic((struct nic *) fid);
	return 0;
}

static int describe_nic(const struct fid *fid, char *buf, size_t len)
{
	const struct nic *nic = (const struct nic *) fid;
	const struct fi_pci_attr *pci = &nic->bus.attr.pci;
	size_t used = strlen(buf);

	snprintf(buf + used, len - used,
		 "    nic:\n"
		 "        fi_device_attr:\n"
		 "            name: %s\n"
		 "        fi_bus_attr:\n"
		 "            pci: %04x:%02x:%02x.%x\n"
		 "        fi_link_attr:\n"
		 "            speed: %zu\n"
		 "            state: %s\n",
		 nic->name, pci->domain_id, pci->bus_id, pci->device_id,
		 pci->function_id, nic->link.speed,
		 nic->link.state == FI_LINK_UP ? "FI_LINK_UP" : "FI_LINK_DOWN");
	return 0;
}

static struct fi_ops nic_ops = {.size = sizeof(nic_ops),
				.close = close_fid,
				.control = control_nic,
				.tostr = describe_nic};

/* A file of the interface on the NIC's PCI function; 0 if it has no number. */
static size_t interface_number(const char *nic, const char *name)
{
	char pattern[PATH_MAX], text[32] = "";
	FILE *file = NULL;
	glob_t found;
	long number;

	snprintf(pattern, sizeof(pattern), SYS_CXI "/%s/device/net/*/%s", nic,
		 name);
	if (!glob(pattern, 0, NULL, &found))
		file = fopen(found.gl_pathv[0], "re");
	globfree(&found);
	if (!file)
		return 0;
	number = fgets(text, sizeof(text), file) ? strtol(text, NULL, 10) : 0;
	fclose(file);
	return number > 0 ? number : 0;
}

static struct fi_pci_attr pci_of(const char *nic)
{
	char link[PATH_MAX], path[PATH_MAX], *at;
	struct fi_pci_attr pci = {0};

	snprintf(link, sizeof(link), SYS_CXI "/%s/device", nic);
	if (!realpath(link, path))
		return pci;
	at = strrchr(path, '/');
	pci.domain_id = strtoul(at + 1, &at, 16);
	pci.bus_id = strtoul(at + 1, &at, 16);
	pci.device_id = strtoul(at + 1, &at, 16);
	pci.function_id = strtoul(at + 1, &at, 16);
	return pci;
}

static struct nic read_nic(const char *name)
{
	struct nic nic = {
		.fid.fid = {.fclass = FI_CLASS_NIC, .ops = &nic_ops},
		.device = {.vendor_id = "0x17db", .driver = "cxi_ss1"},
		.bus = {.bus_type = FI_BUS_PCI, .attr.pci = pci_of(name)},
		.link = {.speed = interface_number(name, "speed") * 1000000,
			 .state = interface_number(name, "carrier") ?
					  FI_LINK_UP :
					  FI_LINK_DOWN,
			 .network_type = "HPC Ethernet"},
	};

	snprintf(nic.name, sizeof(nic.name), "%s", name);
	return nic;
}

/* FI_CXI_DEVICE_NAME is searched for the name, so cxi10 also admits cxi1. */
static bool is_offered(const char *name)
{
	char node[PATH_MAX], *chosen = NULL;

	snprintf(node, sizeof(node), "/dev/%s", name);
	fi_param_get_str(&provider, "device_name", &chosen);
	return *name != '.' && !access(node, F_OK) &&
	       (!chosen || strstr(chosen, name));
}

static bool allows(const char *wanted, const char *name)
{
	return !wanted || !strcmp(wanted, name);
}

static bool fits(const struct fi_info *hints, const char *nic)
{
	if (!hints)
		return true;
	if (hints->ep_attr && hints->ep_attr->type != FI_EP_UNSPEC &&
	    hints->ep_attr->type != FI_EP_RDM)
		return false;
	return (!hints->fabric_attr ||
		allows(hints->fabric_attr->name, "cxi")) &&
	       (!hints->domain_attr || allows(hints->domain_attr->name, nic));
}

/* As in the real list, a NIC has several entries, side by side. */
static struct fi_info **add_entries(struct fi_info **tail, const char *name)
{
	static const uint64_t caps[] = {FI_MSG | FI_TAGGED | FI_RMA,
					FI_MSG | FI_TAGGED};
	const struct nic nic = read_nic(name);

	for (size_t i = 0; i < sizeof(caps) / sizeof(*caps); i++) {
		struct fi_info *entry = allocated(fi_allocinfo());

		entry->caps = caps[i];
		entry->ep_attr->type = FI_EP_RDM;
		entry->ep_attr->protocol = FI_PROTO_CXI;
		entry->fabric_attr->name = allocated(strdup("cxi"));
		entry->domain_attr->name = allocated(strdup(name));
		entry->nic = copy_nic(&nic);
		*tail = entry;
		tail = &entry->next;
	}
	return tail;
}

static int getinfo(uint32_t version, const char *node, const char *service,
		   uint64_t flags, const struct fi_info *hints,
		   struct fi_info **info)
{
	struct dirent **names = NULL;
	int count = scandir(SYS_CXI, &names, NULL, versionsort);
	struct fi_info **tail = info;

	*info = NULL;
	for (int i = 0; i < count; i++) {
		const char *name = names[i]->d_name;

		if (is_offered(name) && fits(hints, name))
			tail = add_entries(tail, name);
		free(names[i]);
	}
	free(names);
	return *info ? 0 : -FI_ENODATA;
}

static struct fi_ops plain_ops = {.size = sizeof(plain_ops),
				  .close = close_fid};

static int open_domain(struct fid_fabric *fabric, struct fi_info *info,
		       struct fid_domain **domain, void *context)
{
	if (!info->domain_attr->name || !is_offered(info->domain_attr->name))
		return -FI_ENODEV;
	*domain = allocated(calloc(1, sizeof(**domain)));
	(*domain)->fid = (struct fid){FI_CLASS_DOMAIN, context, &plain_ops};
	return 0;
}

static int open_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric,
		       void *context)
{
	static struct fi_ops_fabric ops = {.size = sizeof(ops),
					   .domain = open_domain};

	*fabric = allocated(calloc(1, sizeof(**fabric)));
	(*fabric)->fid = (struct fid){FI_CLASS_FABRIC, context, &plain_ops};
	(*fabric)->ops = &ops;
	return 0;
}

/* Under a newer libfabric its fi_version lags, as the real one's can. */
static struct fi_provider provider = {
	.name = "cxi",
	.version = FI_VERSION(0, 1),
	.fi_version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION),
	.getinfo = getinfo,
	.fabric = open_fabric,
};

struct fi_provider *fi_prov_ini(void);

struct fi_provider *fi_prov_ini(void)
{
	fi_param_define(&provider, "device_name", FI_PARAM_STRING,
			"The NICs to offer, separated by commas");
	return &provider;
}

/* NOLINTEND(bugprone-easily-swappable-parameters) */
