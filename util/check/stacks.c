/* SPDX-License-Identifier: BSD-2-Clause */
/* The settings of NCCL and UCX in the calling job. */
#include <ifaddrs.h>

#include "check/check.h"
#include "common/pins/stacks.h"
#include "read/sysfs.h"

typedef bool list_test(const char *list, const struct nic *nic, int port);

struct job_setting {
	struct stack_setting found;
	struct sentence source; /* the variable, and any file */
	bool is_the_sites;
	json_t *in_force; /* NULL if it is unset */
};

/* Finds it, and lists it among what is in force. */
static struct job_setting look_up(struct audit *audit, const char *variable,
				  struct stack_setting (*find)(const char *))
{
	struct job_setting setting = {.found = find(variable)};
	const char *file = setting.found.file;

	if (setting.found.origin == STACK_UNSET)
		return setting;
	setting.source =
		sentence("%s%s%.160s", variable, *file ? " in " : "", file);
	setting.is_the_sites = setting.found.origin == STACK_SYSTEM_FILE ||
			       setting.found.conditional;
	setting.in_force =
		in_force_add(audit->in_force, "stacks", variable,
			     setting.found.value, *file ? file : "environment");
	return setting;
}

/* NCCL takes its default for what is no number. */
static long nccl_number(const char *value, long otherwise)
{
	char *end;
	long number = strtol(value, &end, 0);

	return end == value ? otherwise : number;
}

/* Its settings for NICs count only where it would drive them through verbs. */
static bool nccl_uses_verbs(const struct audit *audit)
{
	return !audit->invocation->kind->opt_in &&
	       !nccl_number(nccl_setting("NCCL_IB_DISABLE").value, 0);
}

static bool selects_nic(list_test *selects, const char *list,
			const struct nic *nic)
{
	for (int port = 1; nic_is_usable(nic) && port <= NIC_MAX_PORTS; port++)
		if (nic_uses_port(nic, port) && selects(list, nic, port))
			return true;
	return false;
}

/* Both stacks pass over an interface that has no IP address. */
static bool selects_interface(const char *list, list_test *selects)
{
	struct ifaddrs *all;
	bool found = false;

	if (getifaddrs(&all))
		return true;
	for (const struct ifaddrs *each = all; each; each = each->ifa_next) {
		struct nic named = nic_named(span_of(each->ifa_name));

		found |= each->ifa_addr &&
			 (each->ifa_addr->sa_family == AF_INET ||
			  each->ifa_addr->sa_family == AF_INET6) &&
			 selects(list, &named, -1);
	}
	freeifaddrs(all);
	return found;
}

static void check_list(struct audit *audit, const struct job_setting *setting,
		       list_test *selects)
{
	static const char remedy[] = "use the value that fi_affinity env "
				     "--force prints, or run the job under "
				     "fi_affinity exec --force";
	const char *list = setting->found.value, *source = setting->source.text;
	json_t *selected = json_array();
	struct names strays = {0}, left_out = {0};
	bool is_ucx = selects == ucx_selects, is_sure = false;

	json_object_set_new(setting->in_force, "nics", selected);
	for_each_nic(nic, &audit->choices) {
		const struct nic_verdict *verdict =
			plan_verdict_on(&audit->automatic, nic);

		if (!selects_nic(selects, list, nic)) {
			if (nic_is_assigned(audit, nic))
				names_add(&left_out, nic->name);
			continue;
		}
		json_append(selected, json_of_name(nic->name));
		if (!nic_is_for_jobs(audit, nic)) {
			names_add(&strays, nic->name);
			is_sure |= !verdict->unsettled;
		}
	}

	/* These are the defaults. */
	if (is_ucx ? !strcmp(list, "all") : !*list)
		return;

	/* UCX's list may rightly be for one rank, or for tcp. */
	if (!json_array_size(selected))
		add_finding(audit,
			    setting->is_the_sites ||
				    (is_ucx &&
				     selects_interface(list, ucx_selects)),
			    remedy, "%s selects no usable NIC", source);
	else if (strays.count)
		add_finding(audit, setting->is_the_sites || !is_sure, remedy,
			    "%s takes in %s, off the job's network", source,
			    strays.text);
	else if (left_out.count && !is_ucx)
		add_finding(audit, true, remedy, "%s leaves out %s", source,
			    left_out.text);
}

void check_lists(struct audit *audit)
{
	struct job_setting nccl = look_up(audit, "NCCL_IB_HCA", nccl_setting);
	struct job_setting ucx = look_up(audit, "UCX_NET_DEVICES", ucx_setting);

	if (nccl.in_force && nccl_uses_verbs(audit))
		check_list(audit, &nccl, nccl_selects);
	if (ucx.in_force && !audit->invocation->kind->opt_in)
		check_list(audit, &ucx, ucx_selects);
}

void check_socket_ifname(struct audit *audit)
{
	struct job_setting setting =
		look_up(audit, "NCCL_SOCKET_IFNAME", nccl_setting);

	if (setting.in_force &&
	    !selects_interface(setting.found.value, nccl_selects))
		add_finding(audit, setting.is_the_sites,
			    "name one that ip address shows, or unset it",
			    "%s selects no interface that has an IP address",
			    setting.source.text);
}

/* NCCL uses the slot on every RoCE port, unchecked. */
void check_gid_index(struct audit *audit)
{
	static const char remedy[] =
		"unset it, since NCCL 2.21 and later find the slot; or take "
		"that of the NICs' RoCE v2 addresses";
	struct job_setting setting =
		look_up(audit, "NCCL_IB_GID_INDEX", nccl_setting);
	struct stack_setting list = nccl_setting("NCCL_IB_HCA");
	long slot = nccl_number(setting.found.value, -1);
	struct names empty = {0}, unrouted = {0};
	struct reader reader = {0};

	if (slot < 0 || !nccl_uses_verbs(audit))
		return;
	for_each_nic(nic, &audit->choices) {
		char gid[48], type[16];

		if (nic->link_layer != LINK_ETHERNET || nic->is_iwarp ||
		    !nic_is_assigned(audit, nic) ||
		    !selects_nic(nccl_selects, list.value, nic))
			continue;
		sysfs_text(&reader, gid, sizeof(gid),
			   SYS_RDMA "/%s/ports/%d/gids/%ld", nic->name,
			   nic->port, slot);
		sysfs_text(&reader, type, sizeof(type),
			   SYS_RDMA "/%s/ports/%d/gid_attrs/types/%ld",
			   nic->name, nic->port, slot);
		if (!gid[strspn(gid, "0:")])
			names_add(&empty, nic->name);
		else if (!strncmp(gid, "fe80:", 5) || strstr(type, "v1"))
			names_add(&unrouted, nic->name);
	}
	need_resources(reader.resource_error);
	if (empty.count)
		add_finding(audit, setting.is_the_sites, remedy,
			    "%s names an empty GID slot of %s",
			    setting.source.text, empty.text);
	else if (unrouted.count)
		add_finding(audit, true, remedy,
			    "%s names a link-local or RoCE v1 GID of %s, which "
			    "crosses no router",
			    setting.source.text, unrouted.text);
}

void check_ib_disable(struct audit *audit)
{
	struct job_setting setting =
		look_up(audit, "NCCL_IB_DISABLE", nccl_setting);

	if (nccl_number(setting.found.value, 0) &&
	    !audit->invocation->kind->opt_in)
		add_finding(audit, false, "unset it",
			    "%s keeps NCCL from using RDMA",
			    setting.source.text);
}
