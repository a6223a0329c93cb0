/* SPDX-License-Identifier: BSD-2-Clause */
/* The PCI tree for Graphviz, with only the bridges where it forks. */
#include "show/show.h"

#define GPU_STYLE "fillcolor=\"#cdeac0\""
#define NIC_STYLE "fillcolor=\"#c6dcf5\""
#define IDLE_STYLE "fillcolor=white, fontcolor=gray40, style=\"rounded,dashed\""
#define PAIR_STYLE "color=\"#d1495b\", penwidth=2.5, dir=forward"

/* Made of numbers and fixed words alone, so it needs no escaping. */
struct vertex {
	char id[64];
};

static struct vertex vertex_of(const char *kind, int number, pci_addr_t addr)
{
	struct vertex vertex;

	snprintf(vertex.id, sizeof(vertex.id), "\"%s %d%s%s\"", kind, number,
		 addr == PCI_NONE ? "" : " ",
		 addr == PCI_NONE ? "" : pci_text(addr).text);
	return vertex;
}

static void join(struct vertex *parent, struct vertex child)
{
	printf("\t%s -> %s;\n", parent->id, child.id);
	*parent = child;
}

/* Whether the two paths are the same down to the hop, and part below it. */
static bool parts_at(const struct machine *machine, pci_addr_t addr, size_t hop,
		     pci_addr_t other_addr)
{
	const struct place *own = machine_place(machine, addr);
	const struct place *other = machine_place(machine, other_addr);

	if (pci_card(addr) == pci_card(other_addr) || other->depth <= hop ||
	    own->numa != other->numa ||
	    memcmp(own->path, other->path, (hop + 1) * sizeof(addr)) != 0)
		return false;
	return own->depth == hop + 1 || other->depth == hop + 1 ||
	       own->path[hop + 1] != other->path[hop + 1];
}

static bool forks_at(const struct machine *machine, pci_addr_t addr, size_t hop)
{
	for (size_t i = 0; i < machine->gpu_count; i++)
		if (parts_at(machine, addr, hop, machine->gpus[i].addr))
			return true;
	for (size_t i = 0; i < machine->nic_count; i++)
		if (parts_at(machine, addr, hop, machine->nics[i].addr))
			return true;
	return false;
}

static struct vertex print_numa(int package, int numa)
{
	struct vertex parent = {"machine"};

	if (package != UNKNOWN)
		join(&parent, vertex_of("package", package, PCI_NONE));
	if (numa != UNKNOWN)
		join(&parent, vertex_of("NUMA", numa, PCI_NONE));
	return parent;
}

/* The graph is strict, so the branches that devices share are drawn once. */
static void print_branch(const struct machine *machine, pci_addr_t addr,
			 struct vertex leaf)
{
	const struct place *place = machine_place(machine, addr);
	struct vertex parent = print_numa(place->package, place->numa);

	for (size_t hop = 0; hop < place->depth; hop++) {
		pci_addr_t bridge = place->path[hop];
		struct vertex fork = vertex_of("bridge", place->numa, bridge);

		if ((!hop && !pci_is_host_bridge(bridge)) ||
		    !forks_at(machine, addr, hop))
			continue;
		printf("\t%s [label=\"%s\\n%s\"];\n", fork.id,
		       hop ? "switch" : "host bridge", pci_text(bridge).text);
		join(&parent, fork);
	}
	join(&parent, leaf);
}

static struct vertex nic_vertex(const struct machine *machine,
				const struct nic *nic)
{
	return vertex_of("NIC", (int) (nic - machine->nics), PCI_NONE);
}

static void print_nic(const struct machine *machine, const struct nic *nic)
{
	printf("\t%s [label=\"", nic_vertex(machine, nic).id);
	print_escaped(nic->name, "&amp;");
	if (nic_is_usable(nic))
		printf("\\n%s Gb/s\", " NIC_STYLE "];\n",
		       cell_of_gbps(nic_mbps(nic)).text);
	else
		printf("\\n%s\", " IDLE_STYLE "];\n", nic_state(nic));
	print_branch(machine, nic->addr, nic_vertex(machine, nic));
}

static struct vertex row_vertex(const struct choice *row)
{
	return row->gpu ? vertex_of("GPU", row->number, row->gpu->addr) :
			  vertex_of("CPUs", row->numa, PCI_NONE);
}

static void print_row(const struct machine *machine, const struct choice *row)
{
	struct vertex vertex = row_vertex(row);

	if (row->gpu) {
		printf("\t%s [label=\"GPU %s\\n%s\", %s];\n", vertex.id,
		       cell_of_id(row->number).text,
		       pci_text(row->gpu->addr).text,
		       row->ranking->in_other_pod ? IDLE_STYLE : GPU_STYLE);
		print_branch(machine, row->gpu->addr, vertex);
	} else {
		struct vertex parent = print_numa(
			machine_package_of(machine, row->numa), row->numa);

		printf("\t%s [label=CPUs, " GPU_STYLE "];\n", vertex.id);
		join(&parent, vertex);
	}
	for (size_t i = 0; i < row->assigned_count; i++)
		printf("\t%s -> %s [" PAIR_STYLE "];\n", vertex.id,
		       nic_vertex(machine, row->ranking->candidates[i].nic).id);
}

void show_dot(const struct choices *choices)
{
	const struct machine *machine = choices->machine;

	puts("strict digraph nicaff {\n"
	     "\trankdir=LR;\n"
	     "\tnodesep=0.12;\n"
	     "\tnode [shape=box, style=\"rounded,filled\", fillcolor=gray95,\n"
	     "\t      fontname=Helvetica, fontsize=10, height=0.3];\n"
	     "\tedge [dir=none, color=gray50];");
	for (size_t i = 0; i < choices->count; i++)
		print_row(machine, &choices->rows[i]);
	for (size_t i = 0; i < machine->nic_count; i++)
		print_nic(machine, choices->nics[i]);

	/* One column for the GPUs, and one for the NICs. */
	fputs("\t{ rank=same;", stdout);
	for (size_t i = 0; i < choices->count; i++)
		printf(" %s;", row_vertex(&choices->rows[i]).id);
	fputs(" }\n\t{ rank=same;", stdout);
	for (size_t i = 0; i < machine->nic_count; i++)
		printf(" %s;", nic_vertex(machine, choices->nics[i]).id);
	puts(" }\n}");
}
