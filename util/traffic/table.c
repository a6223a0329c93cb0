/* SPDX-License-Identifier: BSD-2-Clause */
/* traffic's bars, and what they mean. */
#include "common/table.h"
#include "traffic/traffic.h"

static const char full_bar[] = "####################";
#define LONGEST_BAR (sizeof(full_bar) - 1)
#define SHORTEST_BAR 5

/* A word beside a NIC, which the legend explains. */
enum note {
	NOTE_IDLE = COUNT_STATE_COUNT, /* before it, the counters' states */
	NOTE_OUTSIDE,
	NOTE_SAME_WIRE,
	NOTE_COUNT,
};

static const struct {
	const char *word, *meaning;
} notes[NOTE_COUNT] = {
	[NOTE_IDLE] = {"idle", "a GPU's own NIC, which carried next to nothing "
			       "while another was busy"},
	[NOTE_OUTSIDE] = {"outside", "load on a NIC outside the plan: storage, "
				     "or a job that does not follow the plan"},
	[NOTE_SAME_WIRE] = {"same wire", "another function of a port that the "
					 "plan uses"},
	[COUNT_STOPPED] = {"stopped", "its 32-bit counter is full, so it may "
				      "have carried more; perfquery -R clears "
				      "that"},
	[COUNT_RESET] = {"reset", "its counters were reset meanwhile"},
	[COUNT_VANISHED] = {"vanished", "its counters went away meanwhile"},
	[COUNT_ABSENT] = {"uncounted", "its port has no counter of bytes or "
				       "packets that is known here"},
};

static enum note note_of(const struct load *load)
{
	if (load->verdict)
		return load->verdict == VERDICT_IDLE ? NOTE_IDLE : NOTE_OUTSIDE;
	if (load->busy && load->phys_port)
		return NOTE_SAME_WIRE;
	return (enum note) load->count.state;
}

static const char *word_of(const struct load *load)
{
	if (notes[note_of(load)].word)
		return notes[note_of(load)].word;
	return nic_is_usable(load->nic) ? "" : nic_state(load->nic);
}

/* Three figures and an SI prefix. */
static void add_quantity(struct libscols_line *line, const struct load *load,
			 double value, const char *unit)
{
	static const char *const prefixes[] = {"",  "k", "M", "G",
					       "T", "P", "E"};
	size_t power = 0;

	if (!load_is_known(load)) {
		table_add_cell(line, "-");
		return;
	}
	for (; value >= 999.5 && power + 1 < ARRAY_SIZE(prefixes); power++)
		value /= 1000;
	table_add_cell(line, "%s%.*f %s%s",
		       load->count.state == COUNT_STOPPED ? ">" : "",
		       !power || value >= 99.95 ? 0 : 1 + (value < 9.995),
		       value, prefixes[power], unit);
}

static void add_owners(struct libscols_line *line,
		       const struct choices *choices, const struct nic *nic)
{
	struct cpuset numbers = {0};
	char *list;

	for_each_row(row, choices)
		if (row->number != UNKNOWN && choice_has(row, nic))
			CPU_SET_S(row->number, sizeof(numbers), numbers.bits);
	list = list_of_set(&numbers);
	table_add_cell(line, "%s",
		       *list			 ? list :
		       choices_use(choices, nic) ? "other" :
						   "-");
	free(list);
}

static void add_load(struct libscols_table *table, const struct loads *loads,
		     const struct load *load, size_t longest_bar)
{
	struct libscols_line *line = table_add_line(table);
	bool bytes = load->count.unit == UNIT_BYTES;
	const char *word = word_of(load);
	int bar = 0;

	if (loads->choices->machine->gpu_count)
		add_owners(line, loads->choices, load->nic);
	table_add_cell(line, "%s", load->nic->name);
	for (enum direction way = 0; way < DIRECTION_COUNT; way++)
		add_quantity(line, load, (double) load->count.amounts[way],
			     bytes ? "B" : "pkt");
	add_quantity(line, load,
		     (double) load_amount(load) * (bytes ? 8 : 1) /
			     loads->seconds,
		     bytes ? "b/s" : "pkt/s");

	if (load->busy)
		bar = 1 +
		      (int) (load->share * (double) (longest_bar - 1) + 0.25);
	table_add_cell(line, "%.*s%s%s", bar, full_bar, bar && *word ? " " : "",
		       *word || bar ? word : "-");
}

static struct libscols_table *load_table(const struct loads *loads,
					 size_t longest_bar)
{
	struct libscols_table *table = table_new();

	if (loads->choices->machine->gpu_count)
		table_add_columns(table, ">GPU");
	table_add_columns(table, "NIC >SENT >RECEIVED >RATE LOAD");
	for (size_t i = 0; i < loads->count; i++)
		add_load(table, loads, &loads->items[i], longest_bar);
	return table;
}

static void print_bars(const struct loads *loads, FILE *out)
{
	size_t longest_bar = LONGEST_BAR;
	struct libscols_table *table = load_table(loads, longest_bar);

	while (longest_bar > SHORTEST_BAR &&
	       table_width(table) > table_screen_width()) {
		scols_unref_table(table);
		longest_bar -= SHORTEST_BAR;
		table = load_table(loads, longest_bar);
	}
	scols_table_set_stream(table, out);
	table_print(table);
}

static void print_legend(const struct loads *loads, FILE *out)
{
	bool seen[NOTE_COUNT] = {false}, any_exact = false;

	for (size_t i = 0; i < loads->count; i++) {
		seen[note_of(&loads->items[i])] = true;
		any_exact |= loads->items[i].count.state == COUNT_EXACT;
	}
	for (enum note note = 0; note < NOTE_COUNT; note++)
		if (seen[note] && notes[note].word)
			print_wrapped(out, 11, "%-10s %s", notes[note].word,
				      notes[note].meaning);
	if (any_exact && !loads->any_busy)
		print_wrapped(out, 0,
			      "No NIC was seen to be busy.  TCP, shared memory "
			      "and NVLink are not counted.");
}

void traffic_table(const struct loads *loads, FILE *out)
{
	print_wrapped(out, 0,
		      "RDMA traffic in %.1f s.  The counters are the whole "
		      "node's, not one job's.",
		      loads->seconds);
	fputc('\n', out);
	print_bars(loads, out);
	print_legend(loads, out);
}
