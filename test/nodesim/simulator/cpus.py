"""CPUs, caches and NUMA nodes."""
from functools import cache

from .namespace import CPU_TREE
from .tree import Json, Tree

CACHES = [(1, "Data"), (1, "Instruction"), (2, "Unified"), (3, "Unified")]


def cpu_ids(text: str) -> list[int]:
    spans = [part.split("-") for part in text.split(",") if part]
    return [cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)]


@cache
def cpu_mask(text: str, everything: str) -> str:
    bits = sum(1 << cpu for cpu in cpu_ids(text))
    shifts = reversed(range(0, max(cpu_ids(everything)) + 1, 32))
    return ",".join(f"{bits >> shift & 0xFFFFFFFF:08x}" for shift in shifts)


def all_cpus(numas: list[Json]) -> str:
    """The CPUs of several NUMA nodes, ascending, as the kernel writes them."""
    spans = [span for numa in numas for span in numa["cpus"].split(",") if span]
    return ",".join(sorted(spans, key=lambda span: int(span.split("-")[0])))


def write_cpu(tree: Tree, cpu: int, numa: Json, package: str, everything: str) -> None:
    own, shared = cpu_mask(str(cpu), everything), cpu_mask(package, everything)
    folder = f"{CPU_TREE}/cpu/cpu{cpu}"
    tree.put(f"{folder}/topology", physical_package_id=numa["package"], core_id=cpu, die_id=0,
             core_cpus=own, thread_siblings=own, thread_siblings_list=cpu, die_cpus=shared,
             package_cpus=shared, core_siblings=shared, core_siblings_list=package,
             package_cpus_list=package)
    tree.link(f"{folder}/node{numa['id']}", f"{CPU_TREE}/node/node{numa['id']}")
    for index, (level, kind) in enumerate(CACHES):
        tree.put(f"{folder}/cache/index{index}", level=level, type=kind,
                 size=f"{32 << 3 * level}K", coherency_line_size=64, number_of_sets=64,
                 physical_line_partition=1, shared_cpu_map=shared if level == 3 else own)


def write_cpus(tree: Tree, numas: list[Json]) -> None:
    everything = all_cpus(numas)
    tree.put(f"{CPU_TREE}/cpu", online=everything, possible=everything, present=everything)
    ids = ",".join(str(numa["id"]) for numa in numas)
    tree.put(f"{CPU_TREE}/node", online=ids, possible=ids)
    for numa in numas:
        near = [other for other in numas if other["package"] == numa["package"]]
        distances = [10 if other is numa else 12 if other in near else 32 for other in numas]
        memory = [f"Node {numa['id']} Mem{kind}: 268435456 kB" for kind in ("Total", "Free")]
        tree.put(f"{CPU_TREE}/node/node{numa['id']}", cpumap=cpu_mask(numa["cpus"], everything),
                 cpulist=numa["cpus"], distance=" ".join(map(str, distances)),
                 meminfo="\n".join(memory))
        for cpu in cpu_ids(numa["cpus"]):
            write_cpu(tree, cpu, numa, all_cpus(near), everything)
