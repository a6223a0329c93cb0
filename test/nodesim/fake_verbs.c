/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Stand-in for the part of libibverbs and librdmacm that libfabric's verbs
 * provider calls during fi_getinfo().  It moves no data and opens no socket.
 * Its table is filled before main() and never changes, so it needs no lock.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <arpa/inet.h>
#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>

/* The signatures are the libraries'. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(bugprone-easily-swappable-parameters) */

#undef ibv_query_port
#undef ibv_get_device_list

#define SYS_RDMA "/sys/class/infiniband"
#define MAX_NICS 512
#define FIRST_ADDRESS 0x7f010001u /* 127.1.0.1; NIC i has this plus i */
#define DEFAULT_SUBNET 0xfe80000000000000u

static struct nic {
	struct ibv_context ctx; /* first, so that a context is its NIC */
	struct ibv_device dev;
	char netdev[IF_NAMESIZE];
	uint64_t subnet, gbps;
	bool up, ethernet, has_ip;
} nics[MAX_NICS];
static int nic_count;

/* Only a writable /sys can change, and looking would show in benchmarks. */
static bool follow_sysfs;

static uint64_t take_number(char **row, int base, uint64_t absent)
{
	const char *word = strsep(row, " \n");

	return word && *word ? strtoull(word, NULL, base) : absent;
}

/* NAME NETDEV GBPS UP ETHERNET [IP SUBNET]; a slash in NAME is a space. */
static bool parse_nic(char *row, struct nic *nic)
{
	char *name = strsep(&row, " "), *netdev = strsep(&row, " ");

	if (!name || !netdev)
		return false;
	for (char *slash; (slash = strchr(name, '/'));)
		*slash = ' ';
	snprintf(nic->dev.name, sizeof(nic->dev.name), "%s", name);
	snprintf(nic->dev.ibdev_path, sizeof(nic->dev.ibdev_path),
		 SYS_RDMA "/%s", name);
	snprintf(nic->netdev, sizeof(nic->netdev), "%s", netdev);
	nic->gbps = take_number(&row, 10, 0);
	nic->up = take_number(&row, 10, true);
	nic->ethernet = take_number(&row, 10, false);
	nic->has_ip = take_number(&row, 10, true);
	nic->subnet = take_number(&row, 16, DEFAULT_SUBNET);
	nic->dev.node_type = IBV_NODE_CA;
	nic->dev.transport_type = IBV_TRANSPORT_IB;
	nic->ctx.device = &nic->dev;
	return true;
}

__attribute__((constructor)) static void load_nics(void)
{
	const char *writable = getenv("NODESIM_WRITABLE");
	FILE *list = fopen("/sys/nodesim-nics", "re");
	char row[256];

	if (!list)
		return;
	follow_sysfs = writable && *writable == '1';
	while (nic_count < MAX_NICS && fgets(row, sizeof(row), list))
		nic_count += parse_nic(row, &nics[nic_count]);
	fclose(list);
}

/* Without the whole class, sysfs is masked and no NIC was unplugged. */
static bool is_plugged(const struct nic *nic)
{
	return !follow_sysfs || !access(nic->dev.ibdev_path, F_OK) ||
	       access(SYS_RDMA, F_OK);
}

/* A garbled or missing state file leaves the port as the node file has it. */
static bool is_up(const struct nic *nic)
{
	char path[sizeof(nic->dev.ibdev_path) + 16], state[16] = "";
	FILE *file;

	if (!follow_sysfs)
		return nic->up;
	snprintf(path, sizeof(path), "%s/ports/1/state", nic->dev.ibdev_path);
	file = fopen(path, "re");
	if (!file)
		return nic->up;
	if (!fgets(state, sizeof(state), file))
		state[0] = '\0';
	fclose(file);
	if (state[0] < '1' || state[0] > '4' || state[1] != ':')
		return nic->up;
	return state[0] == '4';
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	struct ibv_device **list = calloc(nic_count + 1, sizeof(void *));
	int count = 0;

	for (int i = 0; list && i < nic_count; i++)
		if (is_plugged(&nics[i]))
			list[count++] = &nics[i].dev;
	if (num_devices)
		*num_devices = count;
	return list;
}

struct ibv_context **rdma_get_devices(int *num_devices)
{
	struct ibv_context **list = calloc(nic_count + 1, sizeof(void *));
	int count = 0;

	for (int i = 0; list && i < nic_count; i++)
		if (is_plugged(&nics[i]))
			list[count++] = &nics[i].ctx;
	if (num_devices)
		*num_devices = count;
	/* libfabric does not free an empty list. */
	if (list && !count) {
		free(list);
		errno = ENODEV;
		return NULL;
	}
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
	free(list);
}

void rdma_free_devices(struct ibv_context **list)
{
	free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	return (void *) ((char *) device - offsetof(struct nic, dev));
}

int ibv_close_device(struct ibv_context *context)
{
	return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	*attr = (struct ibv_device_attr){
		.fw_ver = "0.0.0",
		.vendor_id = 0x02c9,
		.vendor_part_id = 4129,
		.max_qp = 131072,
		.max_qp_wr = 32768,
		.max_sge = 30,
		.max_cq = 1 << 24,
		.max_cqe = 1 << 22,
		.max_mr = 1 << 24,
		.max_srq = 1 << 23,
		.max_srq_wr = 32767,
		.max_srq_sge = 31,
		.phys_port_cnt = 1,
	};
	return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
		   struct _compat_ibv_port_attr *port_attr)
{
	/* 800 needs active_speed_ex, so verbs shows it as NDR. */
	static const struct {
		uint16_t gbps;
		uint8_t speed, width;
	} rates[] = {
		{10, 4, 1},  {25, 32, 1},  {40, 4, 2},	 {50, 64, 1},
		{56, 16, 2}, {100, 32, 2}, {200, 64, 2}, {400, 128, 2},
	};
	struct ibv_port_attr *attr = (struct ibv_port_attr *) port_attr;
	const struct nic *nic = (struct nic *) context;

	attr->state = is_up(nic) ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
	attr->max_mtu = attr->active_mtu = IBV_MTU_4096;
	attr->max_msg_sz = 1 << 30;
	attr->gid_tbl_len = attr->pkey_tbl_len = 0;
	attr->link_layer = nic->ethernet ? IBV_LINK_LAYER_ETHERNET :
					   IBV_LINK_LAYER_INFINIBAND;
	attr->active_speed = attr->active_width = 1;
	for (size_t i = 0; i < sizeof(rates) / sizeof(*rates); i++) {
		if (rates[i].gbps <= nic->gbps) {
			attr->active_speed = rates[i].speed;
			attr->active_width = rates[i].width;
		}
	}
	return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index,
		  union ibv_gid *gid)
{
	gid->global.subnet_prefix = htobe64(((struct nic *) context)->subnet);
	gid->global.interface_id = 0;
	return 0;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = calloc(1, sizeof(*pd));

	if (pd)
		pd->context = context;
	return pd;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe,
			     void *cq_context, struct ibv_comp_channel *channel,
			     int comp_vector)
{
	return calloc(1, sizeof(struct ibv_cq));
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	if (attr->cap.max_inline_data > 512) {
		errno = EINVAL;
		return NULL;
	}
	return calloc(1, sizeof(struct ibv_qp));
}

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset,
				 size_t length, uint64_t iova, int fd,
				 int access)
{
	errno = EOPNOTSUPP;
	return NULL;
}

/* The efa provider probes every device; none of these is an EFA. */
int efadv_query_device(struct ibv_context *context, void *attr, uint32_t size);

int efadv_query_device(struct ibv_context *context, void *attr, uint32_t size)
{
	return EOPNOTSUPP;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
	free(pd);
	return 0;
}

int ibv_destroy_cq(struct ibv_cq *cq)
{
	free(cq);
	return 0;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	free(qp);
	return 0;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id,
		   void *context, enum rdma_port_space ps)
{
	*id = calloc(1, sizeof(**id));
	return *id ? 0 : -1;
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	free(id);
	return 0;
}

void rdma_destroy_ep(struct rdma_cm_id *id)
{
	free(id);
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *addr)
{
	const struct sockaddr_in *sin = (struct sockaddr_in *) addr;
	uint32_t i;

	if (addr->sa_family != AF_INET)
		return 0;
	i = ntohl(sin->sin_addr.s_addr) - FIRST_ADDRESS;
	id->route.addr.src_sin = *sin;
	id->verbs = i < (uint32_t) nic_count && nics[i].has_ip ? &nics[i].ctx :
								 NULL;
	return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *src_addr,
		      struct sockaddr *dst_addr, int timeout_ms)
{
	errno = EHOSTUNREACH;
	return -1;
}

/* Numeric IPv4 only; any other node is the loopback address. */
int rdma_getaddrinfo(const char *node, const char *service,
		     const struct rdma_addrinfo *hints,
		     struct rdma_addrinfo **res)
{
	struct sockaddr_in *sin = calloc(1, sizeof(*sin));
	struct rdma_addrinfo *info = malloc(sizeof(*info));

	if (!sin || !info) {
		free(sin);
		free(info);
		errno = ENOMEM;
		return -1;
	}
	sin->sin_family = AF_INET;
	if (hints && hints->ai_src_len == sizeof(*sin))
		*sin = *(struct sockaddr_in *) hints->ai_src_addr;
	else if (node && inet_pton(AF_INET, node, &sin->sin_addr) != 1)
		sin->sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	*info = (struct rdma_addrinfo){
		.ai_flags = RAI_PASSIVE,
		.ai_family = AF_INET,
		.ai_qp_type = IBV_QPT_RC,
		.ai_port_space = RDMA_PS_TCP,
		.ai_src_addr = (struct sockaddr *) sin,
		.ai_src_len = sizeof(*sin),
	};
	*res = info;
	return 0;
}

struct interface {
	struct ifaddrs ifa;
	struct sockaddr_in addr, mask;
};

int getifaddrs(struct ifaddrs **ifap)
{
	struct interface *all = calloc(nic_count + 1, sizeof(*all));
	int count = 0;

	if (!all)
		return -1;
	for (int i = 0; i < nic_count; i++) {
		struct interface *next = &all[count];

		if (!nics[i].has_ip || !is_plugged(&nics[i]))
			continue;
		next->addr.sin_family = next->mask.sin_family = AF_INET;
		next->addr.sin_addr.s_addr = htonl(FIRST_ADDRESS + i);
		next->mask.sin_addr.s_addr = htonl(0xffff0000);
		next->ifa.ifa_name = nics[i].netdev;
		next->ifa.ifa_flags = IFF_UP | IFF_RUNNING;
		next->ifa.ifa_addr = (struct sockaddr *) &next->addr;
		next->ifa.ifa_netmask = (struct sockaddr *) &next->mask;
		if (count++)
			next[-1].ifa.ifa_next = &next->ifa;
	}
	/* Callers expect an interface, and Linux always has this one. */
	if (!count)
		all->ifa.ifa_name = (char *) "lo";
	*ifap = &all->ifa;
	return 0;
}

void freeifaddrs(struct ifaddrs *ifa)
{
	free(ifa);
}

/* The process is bound to the simulated CPUs listed in NODESIM_CPUS. */
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set)
{
	char *cpus = getenv("NODESIM_CPUS");
	cpu_set_t *volatile given = set; /* glibc declares it never NULL */

	/* strace learns the size of a set from this error. */
	if (!given) {
		errno = EFAULT;
		return -1;
	}
	CPU_ZERO_S(size, set);
	while (cpus && *cpus >= '0' && *cpus <= '9') {
		unsigned long first = strtoul(cpus, &cpus, 10), last = first;

		if (*cpus == '-')
			last = strtoul(cpus + 1, &cpus, 10);
		if (last >= size * 8) {
			errno = EINVAL;
			return -1;
		}
		for (; first <= last; first++)
			CPU_SET_S(first, size, set);
		cpus += *cpus == ',';
	}
	return 0;
}

/* Simulated CPUs are not the host's, so nothing may be bound to them. */
int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t *set)
{
	return 0;
}

/*
 * Verbs searches the kernel's symbols for GPU memory support.  The host's would
 * change the node's entries, and reading them is most of a start.
 */
FILE *fopen(const char *filename, const char *modes)
{
	FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");

	return next(strcmp(filename, "/proc/kallsyms") ? filename : "/dev/null",
		    modes);
}

/* NOLINTEND(bugprone-easily-swappable-parameters) */
