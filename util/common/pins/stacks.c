/* SPDX-License-Identifier: BSD-2-Clause */
#include "common/pins/stacks.h"
#include "read/job/launcher.h"

extern const struct stack nccl_stack, ucx_stack, nvshmem_stack;

static const struct stack *const stacks[] = {
	&nccl_stack,
	&ucx_stack,
	&nvshmem_stack,
};

void pin_stacks(struct pins *pins, const struct selection *selection)
{
	if (!nic_kind_find(selection->plan->input.machine->provider)->opt_in)
		for (size_t i = 0; i < ARRAY_SIZE(stacks); i++)
			stacks[i]->pin(pins, stacks[i], selection);
	pin_plugin(pins, selection);
}

void note_for_node(const char *fmt, ...)
{
	struct report_line line;
	va_list args;

	va_start(args, fmt);
	vsnprintf(line.text, sizeof(line.text), fmt, args);
	va_end(args);
	if (is_first_rank_of_node())
		log_line_to_stderr(line.text);
}

size_t count_ports(const struct nic_list *list)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		for (int later = 0; later < NIC_MAX_PORTS; later++)
			count += nic_uses_port(list->nics[i],
					       list->nics[i]->port + later);
	return count;
}

static bool can_name(const struct stack *stack, const char *name)
{
	/* At the start of a list, "^" would turn it into its opposite. */
	if (!strpbrk(name, stack->reserved) &&
	    strlen(name) <= stack->max_name && (*name != '^' || *stack->prefix))
		return true;
	log_line_to_stderr(sentence("%s cannot name \"%.150s\", so it is left "
				    "alone; rename the NIC",
				    stack->variable, printable(name).text)
				   .text);
	return false;
}

void pin_list(struct pins *pins, const struct stack *stack,
	      const struct nic_list *list, const char *suffix)
{
	struct stack_setting set = {0};
	char text[sizeof(set.value)] = "";
	size_t count = count_ports(list);

	for (const char *c = suffix; *c; c++)
		count += *c == ',';
	if (count > stack->max_entries) {
		note_for_node("%s takes only %zu devices, so it is left alone",
			      stack->variable, stack->max_entries);
		return;
	}
	for (size_t i = 0; i < list->count; i++) {
		const struct nic *nic = list->nics[i];

		if (!can_name(stack, nic->name))
			return;
		for (int port = nic->port; port < nic->port + NIC_MAX_PORTS;
		     port++)
			if (nic_uses_port(nic, port))
				text_append(text, sizeof(text), "%s%s:%d",
					    *text ? "," : stack->prefix,
					    nic->name, port);
	}
	text_append(text, sizeof(text), "%s", suffix);

	if (stack->setting && !pins->force)
		set = stack->setting(stack->variable);
	if (!*set.file)
		pins_set(pins, stack->variable, text);
	else if (strcmp(set.value, text) != 0)
		note_that_it_stays(stack->variable, set.file);
}
