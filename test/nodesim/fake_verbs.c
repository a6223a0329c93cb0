/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Stand-in for the part of libibverbs, librdmacm and libefa that libfabric's
 * verbs and efa providers call during fi_getinfo() and efa's fi_domain(), for
 * one call of libmlx5, and for libc's view of the CPUs, limits and /proc.  It
 * moves no data and opens no socket.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif
/* These would rename or inline the open() that is defined here. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <arpa/inet.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <infiniband/efadv.h>
#include <rdma/rdma_cma.h>

#include "node.h"

/* The signatures are the libraries'. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(bugprone-easily-swappable-parameters) */

#undef ibv_query_port
#undef ibv_get_device_list
#undef ibv_reg_mr

#define SYS_RDMA "/sys/class/infiniband"
#define SYSCTLS "/proc/sys/net/ipv4/conf"
#define DEFAULT_PKEY 0xffff

struct nic nics[MAX_NICS];
int nic_count;
bool real_network;

/* Only a writable /sys can change, and looking would show in benchmarks. */
static bool follow_sysfs;

static uint64_t take_number(char **row, int base)
{
	const char *word = strsep(row, " \n");

	return word ? strtoull(word, NULL, base) : 0;
}

union address ipv4(uint32_t number)
{
	return (union address){
		.in = {.sin_family = AF_INET, .sin_addr = {htonl(number)}}};
}

/* Leaves addr alone unless the text is a numeric IP address. */
static bool parse_ip(const char *text, union address *addr)
{
	union address v4 = {.in.sin_family = AF_INET};
	union address v6 = {.in6.sin6_family = AF_INET6};
	char bare[INET6_ADDRSTRLEN];

	snprintf(bare, sizeof(bare), "%.*s", (int) strcspn(text, "%"), text);
	if (inet_pton(AF_INET, bare, &v4.in.sin_addr) == 1)
		*addr = v4;
	else if (inet_pton(AF_INET6, bare, &v6.in6.sin6_addr) == 1)
		*addr = v6;
	else
		return false;
	return true;
}

static void take_address(char **row, union address *addr)
{
	const char *word = strsep(row, " \n");

	if (word)
		parse_ip(word, addr);
}

/*
 * NAME NETDEV IFINDEX GBPS KIND TRAITS SUBNET ADDRESS NETMASK [DATA_DIRECT]
 * A slash in NAME is a space.
 */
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
	nic->ifindex = (int) take_number(&row, 10);
	nic->gbps = take_number(&row, 10);
	nic->kind = take_number(&row, 10);
	nic->traits = take_number(&row, 16);
	nic->subnet = take_number(&row, 16);
	take_address(&row, &nic->addr);
	take_address(&row, &nic->mask);
	if (row && *row == '/')
		nic->data_direct = strdup(strsep(&row, " \n"));
	nic->dev.node_type =
		nic->kind == EFA ? IBV_NODE_UNSPECIFIED : IBV_NODE_CA;
	nic->dev.transport_type =
		nic->kind == EFA ? IBV_TRANSPORT_UNSPECIFIED : IBV_TRANSPORT_IB;
	if (nic->traits & IWARP) {
		nic->dev.node_type = IBV_NODE_RNIC;
		nic->dev.transport_type = IBV_TRANSPORT_IWARP;
	}
	nic->ctx.device = &nic->dev;
	return true;
}

__attribute__((constructor)) static void load_nics(void)
{
	const char *writable = getenv("NODESIM_WRITABLE");
	const char *network = getenv("NODESIM_NETWORK");
	FILE *list = fopen("/sys/nodesim-nics", "re");
	char row[4096];

	if (!list)
		return;
	follow_sysfs = writable && *writable == '1';
	real_network = network && !strcmp(network, "real");
	while (nic_count < MAX_NICS && fgets(row, sizeof(row), list))
		nic_count += parse_nic(row, &nics[nic_count]);
	fclose(list);
}

/* Without the whole class, sysfs is masked and no NIC was unplugged. */
bool is_plugged(const struct nic *nic)
{
	return !follow_sysfs || nic->kind == CXI ||
	       !access(nic->dev.ibdev_path, F_OK) || access(SYS_RDMA, F_OK);
}

static bool is_listed(const struct nic *nic)
{
	return nic->kind != CXI && is_plugged(nic);
}

static bool is_efa(const struct ibv_context *context)
{
	return ((const struct nic *) context)->kind == EFA;
}

/* A garbled or missing state file leaves the port as the node file has it. */
static bool is_up(const struct nic *nic)
{
	char path[sizeof(nic->dev.ibdev_path) + 16], state[16] = "";
	FILE *file;

	if (!follow_sysfs)
		return nic->traits & UP;
	snprintf(path, sizeof(path), "%s/ports/1/state", nic->dev.ibdev_path);
	file = fopen(path, "re");
	if (!file)
		return nic->traits & UP;
	if (!fgets(state, sizeof(state), file))
		state[0] = '\0';
	fclose(file);
	if (state[0] < '1' || state[0] > '4' || state[1] != ':')
		return nic->traits & UP;
	return state[0] == '4';
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	struct ibv_device **list = calloc(nic_count + 1, sizeof(void *));
	int count = 0;

	for (int i = 0; list && i < nic_count; i++)
		if (is_listed(&nics[i]))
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
		if (is_listed(&nics[i]))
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
		.phys_port_cnt =
			((struct nic *) context)->traits & SECOND_PORT ? 2 : 1,
	};
	if (is_efa(context)) {
		attr->vendor_id = 0x1d0f;
		attr->vendor_part_id = 0xefa0;
		attr->max_qp = attr->max_pd = 256;
		attr->max_mr_size = 1ULL << 36;
	}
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

	attr->state =
		port_num == 2 || is_up(nic) ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
	attr->max_mtu = attr->active_mtu = IBV_MTU_4096;
	attr->max_msg_sz = 1 << 30;
	attr->gid_tbl_len = 2;
	attr->pkey_tbl_len = 1;
	attr->link_layer = nic->kind == ETHERNET ? IBV_LINK_LAYER_ETHERNET :
						   IBV_LINK_LAYER_INFINIBAND;
	if (nic->kind == EFA) {
		attr->max_msg_sz = 8928;
		attr->gid_tbl_len = 1;
		attr->link_layer = IBV_LINK_LAYER_UNSPECIFIED;
	}
	attr->active_speed = attr->active_width = 1;
	for (size_t i = 0; i < sizeof(rates) / sizeof(*rates); i++) {
		if (rates[i].gbps <= nic->gbps) {
			attr->active_speed = rates[i].speed;
			attr->active_width = rates[i].width;
		}
	}
	return 0;
}

/* Slot 0 is the port's own.  Under RoCE, slot 1 is its IP address. */
static union ibv_gid gid_of(const struct nic *nic, int slot)
{
	bool by_ip = slot == 1 && nic->kind == ETHERNET && nic->traits & HAS_IP;
	union ibv_gid gid = {0};

	if (!slot) {
		gid.global.subnet_prefix = htobe64(nic->subnet);
		gid.global.interface_id = htobe64(nic - nics + 1);
	} else if (by_ip && nic->addr.any.sa_family == AF_INET6) {
		memcpy(gid.raw, &nic->addr.in6.sin6_addr, sizeof(gid.raw));
	} else if (by_ip) {
		gid.raw[10] = gid.raw[11] = 0xff;
		memcpy(&gid.raw[12], &nic->addr.in.sin_addr, 4);
	}
	return gid;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index,
		  union ibv_gid *gid)
{
	*gid = gid_of((struct nic *) context, index);
	return 0;
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index,
		   __be16 *pkey)
{
	*pkey = index ? 0 : htobe16(DEFAULT_PKEY);
	return 0;
}

static bool mlx5_is(const char *kind)
{
	const char *value = getenv("NODESIM_MLX5");

	return value && !strcmp(value, kind);
}

static int data_direct_path(struct ibv_context *context, char *buf, size_t size)
{
	const char *path = ((struct nic *) context)->data_direct;

	if (mlx5_is("refuses"))
		return EOPNOTSUPP;
	if (!path)
		return ENODEV;
	if (strlen(path) >= size)
		return ENOSPC;
	memcpy(buf, path, strlen(path) + 1);
	return 0;
}

/* dlsym() calls this and returns its result, so the function can be absent. */
__attribute__((used)) static __typeof__(data_direct_path) *
find_data_direct(void)
{
	return mlx5_is("lacks") ? NULL : data_direct_path;
}

int mlx5dv_get_data_direct_sysfs_path(struct ibv_context *context, char *buf,
				      size_t size)
	__attribute__((ifunc("find_data_direct")));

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

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length,
			  int access)
{
	struct ibv_mr *mr = calloc(1, sizeof(*mr));

	if (mr) {
		mr->context = pd->context;
		mr->pd = pd;
		mr->addr = addr;
		mr->length = length;
	}
	return mr;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length,
				uint64_t iova, unsigned int access)
{
	return ibv_reg_mr(pd, addr, length, (int) access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
	free(mr);
	return 0;
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
	return IBV_FORK_UNNEEDED;
}

/* The efa provider probes every device.  Its attr may be longer than ours. */
int efadv_query_device(struct ibv_context *ibvctx,
		       struct efadv_device_attr *attr, uint32_t inlen)
{
	const struct efadv_device_attr known = {
		.max_sq_wr = 4096,
		.max_rq_wr = 32768,
		.max_sq_sge = 2,
		.max_rq_sge = 3,
		.inline_buf_size = 32,
		.device_caps = EFADV_DEVICE_ATTR_CAPS_RDMA_READ |
			       EFADV_DEVICE_ATTR_CAPS_RNR_RETRY,
		.max_rdma_size = 1 << 30,
	};

	if (!is_efa(ibvctx))
		return EOPNOTSUPP;
	memset(attr, 0, inlen);
	memcpy(attr, &known, inlen < sizeof(known) ? inlen : sizeof(known));
	return 0;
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

static socklen_t size_of(const union address *addr)
{
	if (addr->any.sa_family == AF_IB)
		return sizeof(addr->ib);
	return addr->any.sa_family == AF_INET6 ? sizeof(addr->in6) :
						 sizeof(addr->in);
}

bool has_address(const struct nic *nic, const union address *addr)
{
	if (addr->any.sa_family == AF_IB) {
		for (int slot = 0; slot < 2; slot++) {
			union ibv_gid gid = gid_of(nic, slot);

			if (gid.global.interface_id &&
			    !memcmp(gid.raw, addr->ib.sib_addr.sib_raw, 16))
				return true;
		}
		return false;
	}
	if (!(nic->traits & HAS_IP) ||
	    addr->any.sa_family != nic->addr.any.sa_family)
		return false;
	if (addr->any.sa_family == AF_INET)
		return addr->in.sin_addr.s_addr == nic->addr.in.sin_addr.s_addr;
	return IN6_ARE_ADDR_EQUAL(&addr->in6.sin6_addr,
				  &nic->addr.in6.sin6_addr);
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *addr)
{
	union address wanted = {.any.sa_family = addr->sa_family};

	memcpy(&wanted, addr, size_of(&wanted));
	memcpy(&id->route.addr.src_storage, &wanted, size_of(&wanted));
	id->verbs = NULL;
	for (int i = 0; i < nic_count && !id->verbs; i++)
		if (nics[i].kind <= ETHERNET && has_address(&nics[i], &wanted))
			id->verbs = &nics[i].ctx;
	return 0;
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *src_addr,
		      struct sockaddr *dst_addr, int timeout_ms)
{
	errno = EHOSTUNREACH;
	return -1;
}

/* Numeric addresses only; any other node is the loopback address. */
int rdma_getaddrinfo(const char *node, const char *service,
		     const struct rdma_addrinfo *hints,
		     struct rdma_addrinfo **res)
{
	union address *addr = malloc(sizeof(*addr));
	struct rdma_addrinfo *info = malloc(sizeof(*info));

	if (!addr || !info) {
		free(addr);
		free(info);
		errno = ENOMEM;
		return -1;
	}
	*addr = ipv4(INADDR_ANY);
	if (hints && hints->ai_src_len && hints->ai_src_len <= sizeof(*addr))
		memcpy(addr, hints->ai_src_addr, hints->ai_src_len);
	else if (node && !parse_ip(node, addr))
		*addr = ipv4(INADDR_LOOPBACK);
	*info = (struct rdma_addrinfo){
		.ai_flags = RAI_PASSIVE,
		.ai_family = addr->any.sa_family,
		.ai_qp_type = IBV_QPT_RC,
		.ai_port_space =
			addr->any.sa_family == AF_IB ? RDMA_PS_IB : RDMA_PS_TCP,
		.ai_src_addr = &addr->any,
		.ai_src_len = size_of(addr),
	};
	*res = info;
	return 0;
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

/* The host's limit on locked memory must decide no test. */
int getrlimit64(__rlimit_resource_t resource, struct rlimit64 *rlimits)
{
	const char *bytes = getenv("NODESIM_MEMLOCK");

	if (resource != RLIMIT_MEMLOCK)
		return prlimit64(0, resource, NULL, rlimits);
	rlimits->rlim_cur = rlimits->rlim_max =
		bytes ? strtoull(bytes, NULL, 10) : RLIM64_INFINITY;
	return 0;
}

int getrlimit(__rlimit_resource_t resource, struct rlimit *rlimits)
{
	struct rlimit64 wide;

	if (getrlimit64(resource, &wide))
		return -1;
	*rlimits = (struct rlimit){wide.rlim_cur, wide.rlim_max};
	return 0;
}

/* Small, since the kernel takes nothing of the caller's stack. */
#define PROC_PATH_SIZE 256

/*
 * A mount on these files would bar a nested namespace from mounting /proc.
 * Verbs searches the kernel's symbols for GPU memory support: the host's would
 * change the node's entries, and reading them is most of a start.
 */
static const char *on_node(const char *path, char buf[PROC_PATH_SIZE])
{
	static const char *const files[][2] = {
		{"/proc/net/route", "/sys/nodesim-route"},
		{"/proc/self/net/route", "/sys/nodesim-route"},
		{"/proc/net/ipv6_route", "/sys/nodesim-ipv6_route"},
		{"/proc/self/net/ipv6_route", "/sys/nodesim-ipv6_route"},
		{SYSCTLS, "/sys/nodesim-sysctl"},
	};

	if (strncmp(path, "/proc/", strlen("/proc/")) != 0)
		return path;
	if (!strcmp(path, "/proc/kallsyms"))
		return "/dev/null";
	for (size_t i = 0; !real_network && i < sizeof(files) / sizeof(*files);
	     i++) {
		size_t len = strlen(files[i][0]);

		if (!strncmp(path, files[i][0], len)) {
			snprintf(buf, PROC_PATH_SIZE, "%s%s", files[i][1],
				 path + len);
			return buf;
		}
	}
	return path;
}

FILE *fopen(const char *filename, const char *modes)
{
	FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
	char buf[PROC_PATH_SIZE];

	return next(on_node(filename, buf), modes);
}

/* Not through dlsym(), which would take the loader's lock for each file. */
static int open_on_node(int fd, const char *file, int oflag, va_list rest)
{
	bool creates = (oflag & O_CREAT) || (oflag & O_TMPFILE) == O_TMPFILE;
	char buf[PROC_PATH_SIZE];

	return (int) syscall(SYS_openat, fd, on_node(file, buf), oflag,
			     creates ? va_arg(rest, mode_t) : 0);
}

int openat(int fd, const char *file, int oflag, ...)
{
	va_list rest;
	int ret;

	va_start(rest, oflag);
	ret = open_on_node(fd, file, oflag, rest);
	va_end(rest);
	return ret;
}

int open(const char *file, int oflag, ...)
{
	va_list rest;
	int ret;

	va_start(rest, oflag);
	ret = open_on_node(AT_FDCWD, file, oflag, rest);
	va_end(rest);
	return ret;
}

/* The names that programs built with large files or fortification call. */
#define ALIAS(name, of) __typeof__(of)(name) __attribute__((alias(#of)))
ALIAS(fopen64, fopen);
ALIAS(open64, open);
ALIAS(__open_2, open);
ALIAS(__open64_2, open);
ALIAS(openat64, openat);
ALIAS(__openat_2, openat);
ALIAS(__openat64_2, openat);

/* NOLINTEND(bugprone-easily-swappable-parameters) */
