"""The files that GPU drivers add to /sys, /proc and /dev."""
import itertools
from collections.abc import Iterator

from .cpus import cpu_ids
from .pci import MODELS, fields
from .tree import Json, Tree

KFD = "/sys/devices/virtual/kfd/kfd"
FIRST_RENDER_MINOR = 128


def numbers(gpus: list[Json], key: str) -> list[int]:
    """Each GPU's value for the key, or else the lowest that is free."""
    taken = {gpu.get(key) for gpu in gpus}
    free = (number for number in itertools.count() if number not in taken)
    return [gpu[key] if key in gpu else next(free) for gpu in gpus]


def write_device_node(tree: Tree, gpu: Json, name: str) -> None:
    if gpu.get("accessible", True):
        tree.file(f"/dev/{name}")


def write_class_device(tree: Tree, kind: str, name: str, parent: str) -> None:
    tree.link(f"{parent}/{kind}/{name}/device", parent)
    tree.link(f"/sys/class/{kind}/{name}", f"{parent}/{kind}/{name}")


def write_drm(tree: Tree, gpu: Json, parent: str, card: int) -> None:
    for name in (f"card{card}", f"renderD{FIRST_RENDER_MINOR + card}"):
        write_class_device(tree, "drm", name, parent)
        write_device_node(tree, gpu, f"dri/{name}")


def write_nvidia(tree: Tree, gpus: list[Json]) -> None:
    for index, (gpu, minor) in enumerate(zip(gpus, numbers(gpus, "minor"))):
        uuid = gpu.get("uuid", f"GPU-{index:08x}-0000-4000-8000-000000000000")
        lines = [
            f"Model: \t\t {gpu.get('model', 'NVIDIA H100 80GB HBM3')}",
            f"IRQ:   \t\t {100 + index}",
            *([f"GPU UUID: \t {uuid}"] if uuid else []),
            "Video BIOS: \t 96.00.74.00.01",
            "Bus Type: \t PCIe",
            "DMA Size: \t 52 bits",
            "DMA Mask: \t 0xfffffffffffff",
            f"Bus Location: \t {gpu['address']}",
            f"Device Minor: \t {minor}",
            "GPU Firmware: \t 550.90.07",
            f"GPU Excluded:\t {'Yes' if gpu.get('excluded') else 'No'}",
        ]
        tree.put(f"/proc/driver/nvidia/gpus/{gpu['address']}", information="\n".join(lines))
        tree.file("/dev/nvidiactl")
        write_device_node(tree, gpu, f"nvidia{minor}")


def write_kfd_node(tree: Tree, number: int, gpu_id: int, **values: int) -> None:
    always = ("cpu_cores_count", "simd_count", "vendor_id", "device_id", "location_id", "domain",
              "drm_render_minor")
    properties = {**dict.fromkeys(always, 0), **values}
    tree.put(f"{KFD}/topology/nodes/{number}", gpu_id=gpu_id,
             properties="\n".join(f"{name} {value}" for name, value in properties.items()))


def write_amd(tree: Tree, gpus: list[Json], numas: list[Json], cards: Iterator[int]) -> None:
    if not gpus:
        return
    tree.file("/dev/kfd")
    tree.link("/sys/class/kfd/kfd", KFD)
    for number, numa in enumerate(numas):
        write_kfd_node(tree, number, 0, cpu_cores_count=len(cpu_ids(numa["cpus"])))

    nodes = itertools.count(len(numas))
    for _, index in sorted(zip(numbers(gpus, "kfd_node"), itertools.count())):
        gpu = gpus[index]
        domain, bus, slot, function = fields(gpu["address"])
        unique_id = gpu.get("unique_id", 0xA0D0000000000000 + index)
        partitions = gpu.get("partitions", 1)
        for partition in range(partitions):
            card, number = next(cards), next(nodes)
            # Only the first partition's render node belongs to the PCI function.
            parent = f"/sys/devices/platform/amdgpu_xcp_{card}" if partition else gpu["folder"]
            write_drm(tree, gpu, parent, card)
            write_kfd_node(
                tree, number, 1000 + number, simd_count=1216 // partitions,
                vendor_id=MODELS["amd"][0], device_id=MODELS["amd"][1],
                location_id=bus << 8 | slot << 3 | function | partition, domain=domain,
                drm_render_minor=FIRST_RENDER_MINOR + card,
                unique_id=int(unique_id, 16) if isinstance(unique_id, str) else unique_id)


def write_intel(tree: Tree, gpus: list[Json], cards: Iterator[int]) -> None:
    for gpu, card in zip(gpus, cards):
        write_drm(tree, gpu, gpu["folder"], card)
        for tile in range(gpu.get("tiles", 2)):
            tree.put(f"{gpu['folder']}/drm/card{card}/gt/gt{tile}", id=tile)


def write_gaudi(tree: Tree, gpus: list[Json]) -> None:
    for index, (gpu, module) in enumerate(zip(gpus, numbers(gpus, "module_id"))):
        tree.put(gpu["folder"], module_id=module, pci_addr=gpu["address"])
        write_class_device(tree, "accel", f"accel{index}", gpu["folder"])
        write_device_node(tree, gpu, f"accel/accel{index}")


def write_gpu_drivers(tree: Tree, node: Json, functions: dict[str, str]) -> None:
    gpus = [{**device, "address": device["path"][-1], "folder": functions[device["path"][-1]]}
            for device in node["devices"] if device["kind"] == "gpu"]
    gpus.sort(key=lambda gpu: fields(gpu["address"]))

    def made_by(vendor: str) -> list[Json]:
        return [gpu for gpu in gpus if gpu.get("vendor") == vendor]

    cards = itertools.count()
    write_nvidia(tree, made_by("nvidia"))
    write_amd(tree, made_by("amd"), node["numa"], cards)
    write_intel(tree, made_by("intel"), cards)
    write_gaudi(tree, made_by("habana"))
