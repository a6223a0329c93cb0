/* SPDX-License-Identifier: BSD-2-Clause */
#include <ctype.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/wait.h>
#include <rdma/fabric.h>
#include <rdma/fi_errno.h>

#include "listing.h"

#ifndef FI_RESCAN
#define FI_RESCAN (1ULL << 35)
#endif

char tested_provider[NAME_SIZE] = "verbs";

const char *variable_named(const char *ending)
{
	static char name[2 * NAME_SIZE];

	snprintf(name, sizeof(name), "FI_%s_%s", tested_provider, ending);
	for (char *c = name; *c; c++)
		*c = (char) toupper((unsigned char) *c);
	return name;
}

static uint64_t digest_of(struct fi_info *info)
{
	uint64_t hash = 14695981039346656037ULL;
	static char text[16384];

	if (info->nic && info->nic->link_attr)
		info->nic->link_attr->speed = 0;
	fi_tostr_r(text, sizeof(text), info, FI_TYPE_INFO);
	for (const char *c = text; *c; c++)
		hash = (hash ^ (unsigned char) *c) * 1099511628211ULL;
	return hash;
}

static struct entry describe(struct fi_info *info)
{
	const struct fid_nic *nic = info->nic;
	struct entry entry = {0};

	snprintf(entry.provider, sizeof(entry.provider), "%s",
		 info->fabric_attr->prov_name);
	if (nic && nic->device_attr && nic->device_attr->name)
		snprintf(entry.nic, sizeof(entry.nic), "%s",
			 nic->device_attr->name);
	if (nic && nic->link_attr)
		entry.speed = nic->link_attr->speed;
	if (info->src_addr && info->addr_format == FI_SOCKADDR_IN)
		entry.address = IPV4_ADDRESS;
	if (info->src_addr && info->addr_format == FI_SOCKADDR_IN6)
		entry.address = IPV6_ADDRESS;
	entry.digest = digest_of(info);
	return entry;
}

/* Writes the number of entries, then the entries. */
static bool write_listing(uint64_t flags, FILE *out)
{
	struct fi_info *hints = fi_allocinfo(), *list = NULL;
	size_t count = 0;
	int ret;

	if (!hints)
		return false;
	hints->fabric_attr->prov_name = strdup(tested_provider);
	hints->mode = hints->domain_attr->mode = ~0ULL;
	hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR |
				      FI_MR_ALLOCATED | FI_MR_PROV_KEY;
	ret = fi_getinfo(FI_VERSION(1, 17), NULL, NULL, flags, hints, &list);

	for (const struct fi_info *info = list; info; info = info->next)
		count++;
	fwrite(&count, sizeof(count), 1, out);
	for (struct fi_info *info = list; info; info = info->next) {
		struct entry entry = describe(info);

		fwrite(&entry, sizeof(entry), 1, out);
	}
	fi_freeinfo(list);
	fi_freeinfo(hints);
	return !ret || ret == -FI_ENODATA;
}

/* No libfabric has this setting of its own. */
static bool plugin_is_attached(void)
{
	struct fi_param *params;
	bool found = false;
	int count;

	if (fi_getparams(&params, &count))
		return false;
	for (int i = 0; i < count; i++)
		found |= !strcmp(params[i].name,
				 variable_named("NIC_AFFINITY_LIMIT"));
	fi_freeparams(params);
	return found;
}

static int note_file(struct dl_phdr_info *object, size_t size, void *arg)
{
	struct loaded_files *files = arg;
	const char *name = object->dlpi_name;

	(void) size;
	if (strstr(name, "/libfabric.so"))
		snprintf(files->libfabric, PATH_MAX, "%s", name);
	else if (strstr(name, "-affinity-fi.so"))
		snprintf(files->plugin, PATH_MAX, "%s", name);
	return 0;
}

static void set(const char *name, const char *value)
{
	setenv(name, value ? value : "", 1);
}

void variables_export(const struct variables *variables)
{
	char rank[16];

	snprintf(rank, sizeof(rank), "%d", variables->local_rank);
	/* Any provider but verbs stays out unless it has a policy. */
	set(variable_named("NIC_AFFINITY_POLICY"),
	    variables->policy || !strcmp(tested_provider, "verbs") ?
		    variables->policy :
		    "none");
	set(variable_named("AFFINITY_DEVICE"), variables->device);
	set(variable_named("NIC_AFFINITY_CONFIG"), variables->config);
	set(variable_named("NIC_AFFINITY_LIMIT"), variables->limit);
	set(variable_named("NIC_AFFINITY_EXCLUDE"), variables->exclude);
	set(variable_named("NIC_AFFINITY_TOPOLOGY"), variables->topology);
	set(variable_named("NIC_SPEED"), variables->speed);
	set(variable_named("NIC_AFFINITY_NETWORK"), NULL);
	set(variable_named("NIC_AFFINITY_TREE"), NULL);
	set(variable_named("NIC_AFFINITY_VERBOSE"), NULL);
	/* No case sends, so the plugin need not stand aside on isolated rails.
	 */
	set(variable_named("NIC_AFFINITY_RAILS"), "connected");
	set("NICAFF_CONF", "/dev/null");
	set("LOCAL_RANK", rank);
	set("NCCL_TOPO_FILE", NULL); /* empty, to hide NCCL's files too */
	unsetenv("FI_LOG_LEVEL");
}

static bool run_child(const struct variables *variables, FILE *out)
{
	struct loaded_files files = {0};
	bool unattached, can_rescan;

	variables_export(variables);
	unattached = !plugin_is_attached();
	dl_iterate_phdr(note_file, &files);
	can_rescan = FI_VERSION_GE(fi_version(), FI_VERSION(2, 2));
	fwrite(&unattached, sizeof(unattached), 1, out);
	fwrite(&files, sizeof(files), 1, out);
	fwrite(&can_rescan, sizeof(can_rescan), 1, out);
	for (int call = 0; call < 3; call++)
		if (!write_listing(call == 2 && can_rescan ? FI_RESCAN : 0,
				   out))
			return false;
	return !fflush(out);
}

static bool read_listing(FILE *in, struct listing *listing)
{
	if (!fread(&listing->count, sizeof(listing->count), 1, in))
		return false;
	listing->entries = calloc(listing->count + 1, sizeof(struct entry));
	return listing->entries && fread(listing->entries, sizeof(struct entry),
					 listing->count, in) == listing->count;
}

static bool read_results(FILE *in, struct observation *seen)
{
	rewind(in);
	return fread(&seen->unattached, sizeof(seen->unattached), 1, in) &&
	       fread(&seen->files, sizeof(seen->files), 1, in) &&
	       fread(&seen->can_rescan, sizeof(seen->can_rescan), 1, in) &&
	       read_listing(in, &seen->first) &&
	       read_listing(in, &seen->second) &&
	       read_listing(in, &seen->rescanned);
}

/* NICs with no address, and an old libmlx5, are no setting's doing. */
static bool is_about_machine(const char *warning)
{
	return strstr(warning, "cannot connect") ||
	       strstr(warning, "Data Direct");
}

/* Every other line is passed on. */
static void read_warnings(FILE *in, struct observation *seen)
{
	char line[sizeof(seen->warning)];

	rewind(in);
	while (fgets(line, sizeof(line), in)) {
		if (!strstr(line, "nicaff: ") || is_about_machine(line))
			fputs(line, stderr);
		else if (!seen->warnings++)
			snprintf(seen->warning, sizeof(seen->warning), "%.*s",
				 (int) strcspn(line, "\n"), line);
	}
}

bool observe(const struct variables *variables, struct observation *seen)
{
	FILE *results = tmpfile(), *errors = tmpfile();
	int status = -1;
	pid_t child;
	bool ok;

	*seen = (struct observation){0};

	/* This process never calls libfabric, so each child starts it anew. */
	fflush(NULL);
	child = results && errors ? fork() : -1;
	if (!child) {
		dup2(fileno(errors), STDERR_FILENO);
		exit(!run_child(variables, results));
	}
	if (child > 0 && waitpid(child, &status, 0) == child)
		read_warnings(errors, seen);
	ok = !status && read_results(results, seen);

	if (results)
		fclose(results);
	if (errors)
		fclose(errors);
	return ok;
}

bool listing_has_nic(const struct listing *listing, const char *nic)
{
	for (size_t i = 0; i < listing->count; i++)
		if (!strcmp(listing->entries[i].nic, nic))
			return true;
	return false;
}

enum address listing_address(const struct listing *listing, const char *nic)
{
	enum address best = NO_IP_ADDRESS;

	for (size_t i = 0; i < listing->count; i++) {
		const struct entry *entry = &listing->entries[i];

		if (entry->address > best && entry->nic[0] &&
		    (!nic || !strcmp(entry->nic, nic)))
			best = entry->address;
	}
	return best;
}

void observation_free(struct observation *seen)
{
	free(seen->first.entries);
	free(seen->second.entries);
	free(seen->rescanned.entries);
}
