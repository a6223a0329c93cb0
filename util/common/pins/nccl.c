/* SPDX-License-Identifier: BSD-2-Clause */
/* NCCL, which may fail to build its rings if a node's ranks see other NICs. */
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "common/pins/stacks.h"
#include "config/nccl_conf.h"

/* It ignores the rest of a list. */
#define NCCL_MAX_NICS 32

/* Without the "=", NCCL would take mlx5_1 to mean mlx5_10 too. */
static const struct list_syntax syntax = {"NCCL_IB_HCA", "=",
					  ",:", NIC_NAME_SIZE};

/* NCCL goes by the account's home, but a container may give it another. */
static struct nccl_value value_in_files(void)
{
	const struct passwd *user = getpwuid(getuid());
	struct nccl_value value = {0};

	if (users_value(syntax.variable))
		return value;
	need_resources(nccl_conf_read(syntax.variable,
				      user ? user->pw_dir : NULL, &value));
	if (!*value.text)
		need_resources(nccl_conf_read(syntax.variable, getenv("HOME"),
					      &value));
	return value;
}

/* A list that is too long loses each GPU's last ports, not the last GPUs. */
static char *fitting_text(const struct plan *plan, struct nic_list whole)
{
	char *text = NULL;

	if (whole.count <= NCCL_MAX_NICS)
		return list_text(&syntax, whole);
	for (size_t depth = NCCL_MAX_NICS; depth; depth--) {
		struct nic_list list = nics_of_node(plan, depth);

		if (list.count <= NCCL_MAX_NICS) {
			note_for_node("NCCL reads only %d of the %zu NICs, so "
				      "it gets each GPU's first %zu",
				      NCCL_MAX_NICS, whole.count, depth);
			text = list_text(&syntax, list);
			free(list.nics);
			return text;
		}
		free(list.nics);
	}
	note_for_node("NCCL reads only %d of the %zu NICs, so %s is left alone",
		      NCCL_MAX_NICS, whole.count, syntax.variable);
	return NULL;
}

void pin_nccl(struct pinning *pinning)
{
	const struct selection *selection = &pinning->selection;
	struct nccl_value site = value_in_files();
	char *text =
		fitting_text(selection->plan, pinning->request.nccl_per_rank ?
						      selection->task :
						      selection->node);

	if (text && (!*site.text || pinning->request.force))
		pins_set(&pinning->pins, syntax.variable, text);
	else if (text && strcmp(text, site.text) != 0)
		note_that_it_stays(syntax.variable,
				   " in NCCL's configuration file");
	free(text);
}
