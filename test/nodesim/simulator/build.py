"""Turns a node file into the folder that namespace.enter() mounts."""
import json
import os

from . import cache
from .cpus import all_cpus, write_cpus
from .gpus import write_gpu_drivers
from .namespace import CPU_TREE
from .nics import write_nics
from .pci import write_pci
from .tree import Tree


def build_node(out: str, text: bytes, version: bytes) -> None:
    node = json.loads(text)
    numas = node["numa"]

    tree = Tree()
    tree.folder(CPU_TREE)
    tree.folder("/dev")
    tree.put("", cpus=all_cpus(numas))
    functions = write_pci(tree, node)
    write_nics(tree, node, functions)
    if node.get("gpu_driver"):
        write_gpu_drivers(tree, node, functions)
    tree.save(out)

    def build_cpus(folder: str) -> None:
        cpus = Tree()
        write_cpus(cpus, numas)
        cpus.save(folder)

    # The CPUs are most of the files, and derived nodes seldom change them.
    shared = cache.built("cpus", version + json.dumps(numas, sort_keys=True).encode(), build_cpus)
    os.symlink(f"../{os.path.basename(shared)}", f"{out}/cpu-tree")
