/* SPDX-License-Identifier: BSD-2-Clause */
/* A step that uses each entry of the list. */
#include <rdma/fi_domain.h>

#include "steps.h"

static int open_and_close(struct fi_info *entry)
{
	struct fid_fabric *fabric;
	struct fid_domain *domain;
	int ret = fi_fabric(entry->fabric_attr, &fabric, NULL);

	if (ret)
		return ret;
	ret = fi_domain(fabric, entry, &domain, NULL);
	must(ret || !fi_close(&domain->fid), "closing a domain");
	must(!fi_close(&fabric->fid), "closing a fabric");
	return ret;
}

/* Answers with the entries up to the first that fails. */
static void open_domains(char *arg)
{
	int ret = 0;

	(void) arg;
	for (struct fi_info *entry = current_list; entry && !ret;
	     entry = entry->next) {
		ret = open_and_close(entry);
		print_entry(entry);
	}
	end_answer(ret);
}

STEPS({"open-domains", open_domains})
