/* SPDX-License-Identifier: BSD-2-Clause */
#include "check.h"
#include "random_machine.h"

#define SPOTS 32
#define NUMAS 4
#define FIRST_GPU_BUS 0xa0
#define FIRST_NIC_BUS 0xc0
#define MAX_ENTRIES (3 * MAX_NICS + 5)

static uint64_t random_state;

/* Not rand(), so that a seed means the same with every C library. */
static unsigned int below(unsigned int bound)
{
	random_state =
		random_state * 6364136223846793005ULL + 1442695040888963407ULL;
	return (unsigned int) (random_state >> 33) % bound;
}

static void shuffle(unsigned int *order, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		unsigned int j = below(i + 1);

		order[i] = i;
		order[i] = order[j];
		order[j] = i;
	}
}

/* Builders put most cards beside a GPU. */
static unsigned int random_spot(const struct sketch *sketch, unsigned int card)
{
	unsigned int spot;

	if (!sketch->gpu_count || !below(4))
		return below(SPOTS);
	spot = sketch->gpus[card % sketch->gpu_count].spot;
	return spot ^ below(2);
}

static struct nic_sketch random_kind_of_card(void)
{
	static const unsigned int speeds[] = {0,   25,	100, 200, 200,
					      300, 340, 400, 400, 400};
	struct nic_sketch kind = {0};

	kind.gbps = speeds[below(ARRAY_SIZE(speeds))];
	kind.model = below(4);
	kind.ethernet = !below(3);
	return kind;
}

static void sketch_cards(struct sketch *sketch)
{
	struct nic_sketch usual = random_kind_of_card();
	unsigned int variety = below(4), cards = 0;

	for (unsigned int i = 0; i < sketch->nic_count; i++) {
		struct nic_sketch *nic = &sketch->nics[i];

		/* A second port, or a virtual function of the last one. */
		if (i && i - nic[-1].card < 8 && !below(3)) {
			*nic = nic[-1];
			if (below(2))
				nic->phys_port = i;
			continue;
		}
		*nic = below(4) < variety ? random_kind_of_card() : usual;
		nic->spot = random_spot(sketch, cards++);
		nic->card = nic->phys_port = i;
	}
}

static void sketch_states(struct sketch *sketch, unsigned int good)
{
	unsigned int trouble = below(3), unaddressed = below(4);

	for (unsigned int i = 0; i < sketch->nic_count; i++) {
		struct nic_sketch *nic = &sketch->nics[i];

		if (i != good && below(6) < trouble)
			nic->state = 1 + below(STATE_COUNT - 1);
		nic->address = ADDRESS_IPV4;
		if (below(6) < unaddressed)
			nic->address = below(3) ? ADDRESS_NONE : ADDRESS_IPV6;
		nic->default_route = nic->address == ADDRESS_IPV4 && !below(10);
		nic->entries = below(4);
	}
}

static void sketch_process(struct sketch *sketch)
{
	unsigned int count = sketch->gpu_count;
	unsigned int gpu = count ? below(count) : 0;
	bool is_pod = !below(4);

	for (unsigned int i = 0; is_pod && i < count; i++)
		sketch->gpus[i].inaccessible = i != gpu && below(2);
	sketch->limit = below(4) ? 1 + below(3) : LIMIT_ASSIGNED;
	sketch->local_rank = (int) below(9) - 1;
	sketch->bound_numa = below(NUMAS + 1);
	sketch->policy = count && !below(4) ? "manual" : "auto";
	if (!count || (!strcmp(sketch->policy, "auto") && !below(3)))
		snprintf(sketch->target, sizeof(sketch->target), "cpu");
	else
		snprintf(sketch->target, sizeof(sketch->target), "%x:00.0",
			 FIRST_GPU_BUS + gpu);
}

struct sketch random_sketch(unsigned int seed)
{
	struct sketch sketch = {0};
	unsigned int good, spots;

	random_state = seed;
	spots = SPOTS >> below(4);
	sketch.gpu_count = below(MAX_GPUS + 1);
	sketch.nic_count = 1 + below(MAX_NICS);
	good = below(sketch.nic_count);
	for (unsigned int i = 0; i < sketch.gpu_count; i++) {
		sketch.gpus[i].spot = below(spots);
		sketch.gpus[i].map[0] = below(sketch.nic_count);
		sketch.gpus[i].map[1] = below(sketch.nic_count);
	}
	sketch_cards(&sketch);
	sketch_states(&sketch, good);
	sketch_process(&sketch);

	/* Each line has a good NIC, so that there is always an answer. */
	for (unsigned int i = 0; i < sketch.gpu_count; i++)
		if (sketch.nics[sketch.gpus[i].map[1]].state != STATE_GOOD)
			sketch.gpus[i].map[1] = good;
	return sketch;
}

void print_sketch(const struct sketch *sketch)
{
	static const char *const states[STATE_COUNT] = {"good", "down",
							"excluded", "withheld"};
	static const char *const addresses[ADDRESS_KIND_COUNT] = {
		"unknown", "no address", "IPv6", "IPv4"};

	print_message("%s for %s\n", sketch->policy, sketch->target);
	for (unsigned int i = 0; i < sketch->gpu_count; i++)
		print_message("GPU %u: spot %u%s\n", i, sketch->gpus[i].spot,
			      sketch->gpus[i].inaccessible ? ", withheld" : "");
	for (unsigned int i = 0; i < sketch->nic_count; i++) {
		const struct nic_sketch *nic = &sketch->nics[i];

		print_message("NIC %u: spot %u, card %u, wire %u, model %u, "
			      "%u Gb/s %s, %s, %s%s\n",
			      i, nic->spot, nic->card, nic->phys_port,
			      nic->model, nic->gbps,
			      nic->ethernet ? "Ethernet" : "IB",
			      states[nic->state], addresses[nic->address],
			      nic->default_route ? ", default route" : "");
	}
}

static int numa_of(unsigned int spot)
{
	return (int) (spot / (SPOTS / NUMAS));
}

static const char *path_to(unsigned int spot, pci_addr_t addr)
{
	static char path[96];

	snprintf(path, sizeof(path), "%x/%x/%x/%s", spot / 4, 0x10 + spot / 2,
		 0x20 + spot, pci_text(addr).text);
	return path;
}

static pci_addr_t gpu_address(unsigned int index)
{
	return pci_addr(0, FIRST_GPU_BUS + index, 0, 0);
}

static pci_addr_t nic_address(const struct sketch *sketch, unsigned int index)
{
	unsigned int card = sketch->nics[index].card;

	return pci_addr(0, FIRST_NIC_BUS + card, 0, index - card);
}

unsigned int sketch_index_of(const struct sketch *sketch, const struct nic *nic)
{
	unsigned int index = 0;

	while (nic_address(sketch, index) != nic->addr)
		index++;
	return index;
}

unsigned int sketch_distance(const struct sketch *sketch, unsigned int gpu,
			     unsigned int nic)
{
	unsigned int apart = sketch->gpus[gpu].spot ^ sketch->nics[nic].spot;
	unsigned int levels = 0;

	while (apart >> levels)
		levels++;
	return levels;
}

static void build_nic(const struct sketch *sketch, unsigned int index,
		      const char *name)
{
	const struct nic_sketch *from = &sketch->nics[index];
	struct nic *nic =
		add_nic(name, path_to(from->spot, nic_address(sketch, index)),
			numa_of(from->spot), from->gbps);

	nic->physfn = nic_address(sketch, from->phys_port);
	nic->model = from->model;
	nic->link_layer = from->ethernet ? LINK_ETHERNET : LINK_INFINIBAND;
	nic->up = from->state != STATE_DOWN;
	nic->excluded = from->state == STATE_EXCLUDED;
	nic->inaccessible = from->state == STATE_WITHHELD;
	if (from->hides_rate)
		nic->rate_mbps = from->ethernet ? 40000 : 10000;
	nic->address = from->address;
	nic->default_route = from->default_route;
}

void build_sketch(const struct sketch *sketch)
{
	static const char *const cpus[NUMAS] = {"0-3", "4-7", "8-11", "12-15"};
	unsigned int order[MAX_NICS];

	fixture_reset();
	for (int numa = 0; numa < NUMAS; numa++)
		add_numa(numa, numa / 2, cpus[numa]);
	if (sketch->bound_numa < NUMAS)
		process->binding = machine->numas[sketch->bound_numa].cpus;
	process->local_rank = sketch->local_rank;

	shuffle(order, sketch->gpu_count);
	for (unsigned int i = 0; i < sketch->gpu_count; i++) {
		const struct gpu_sketch *gpu = &sketch->gpus[order[i]];

		add_gpu(path_to(gpu->spot, gpu_address(order[i])),
			numa_of(gpu->spot))
			->inaccessible = gpu->inaccessible;
	}
	shuffle(order, sketch->nic_count);
	for (unsigned int i = 0; i < sketch->nic_count; i++) {
		char name[16];

		snprintf(name, sizeof(name), "mlx5_%u", i);
		build_nic(sketch, order[i], name);
	}
}

static void add_map(const struct sketch *sketch)
{
	char map[64 * MAX_GPUS] = "";
	unsigned int order[MAX_GPUS];

	shuffle(order, sketch->gpu_count);
	for (unsigned int i = 0; i < sketch->gpu_count; i++) {
		const unsigned int *nics = sketch->gpus[order[i]].map;

		text_append(map, sizeof(map), "%s %s %s\n",
			    pci_text(gpu_address(order[i])).text,
			    pci_text(nic_address(sketch, nics[0])).text,
			    pci_text(nic_address(sketch, nics[1])).text);
	}
	assert_int_equal(load_map(span_of(map)), 0);
}

void add_sketch_list(const struct sketch *sketch)
{
	const char *names[MAX_ENTRIES] = {NULL, NULL, "ghost", "ghost",
					  "shade"};
	unsigned int order[MAX_ENTRIES], count = 5;

	for (size_t i = 0; i < machine->nic_count; i++) {
		const struct nic *nic = &machine->nics[i];
		unsigned int index = sketch_index_of(sketch, nic);

		for (unsigned int n = 0; n < sketch->nics[index].entries; n++)
			names[count++] = nic->name;
	}
	shuffle(order, count);
	for (unsigned int i = 0; i < count; i++)
		add_entry(names[order[i]]);
	add_map(sketch);
}
