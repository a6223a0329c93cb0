/* SPDX-License-Identifier: BSD-2-Clause */
/* A map file for the manual policy. */
#include "map/formats.h"

/* Whether a map would read the text as this NIC, and before any other. */
static bool names_nic(const struct machine *machine, const char *text,
		      const struct nic *nic)
{
	struct span odd = span_of(text), rest = odd, field;

	span_skip_any(&odd, "abcdefghijklmnopqrstuvwxyz"
			    "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:-");
	return !odd.len && map_next_field(&rest, &field) &&
	       span_is(field, text) &&
	       machine_match_nic(machine, field, NULL) == nic;
}

/* Prints it at a width; returns false if no name of the NIC will do. */
static bool print_nic(const struct machine *machine, const struct nic *nic,
		      int width)
{
	struct pci_text addr = pci_text(nic->addr);
	const char *names[] = {nic->name, addr.text,
			       nic->interface_count ? nic->interfaces[0].name :
						      ""};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (names_nic(machine, names[i], nic)) {
			printf(" %-*s", width, names[i]);
			return true;
		}
	}
	warnx("a map cannot name %s; rename it", printable(nic->name).text);
	return false;
}

static bool print_line(const struct choices *choices, const struct choice *row)
{
	bool whole = true;

	printf("%-15s", pci_text(row->gpu->addr).text);
	for (size_t i = 0; i < row->assigned_count; i++)
		whole &= print_nic(
			choices->machine, row->ranking->candidates[i].nic,
			row->assigned_count == 1 && row->number != UNKNOWN ?
				15 :
				0);
	if (row->number != UNKNOWN)
		printf(" # gpu:%d", row->number);
	putchar('\n');
	return whole;
}

bool map_for_manual(const struct choices *choices)
{
	bool whole = machine_has_usable_nic(choices->machine);

	if (whole)
		printf("# For %s=manual %s=FILE\n# GPU           NICs, best "
		       "first\n",
		       setting_variable(choices->machine->provider,
					SETTING_POLICY)
			       .text,
		       setting_variable(choices->machine->provider,
					SETTING_CONFIG)
			       .text);
	for (size_t i = 0; i < choices->count; i++)
		if (choices->rows[i].assigned_count)
			whole &= print_line(choices, &choices->rows[i]);
	return whole;
}
