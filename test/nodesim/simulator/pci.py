"""The PCI tree."""
import struct
from collections import Counter

from .cpus import all_cpus, cpu_mask
from .providers import provider_of
from .tree import Json, Tree

# vendor id, device id, class, driver
MODELS = {
    "nvidia": (0x10DE, 0x2330, 0x030200, "nvidia"),
    "amd": (0x1002, 0x74A1, 0x120000, "amdgpu"),
    "intel": (0x8086, 0x0BD5, 0x038000, "i915"),
    "habana": (0x1DA3, 0x1020, 0x120000, "habanalabs"),
    "bmc": (0x1A03, 0x2000, 0x030000, "ast"),
    "InfiniBand": (0x15B3, 0x1021, 0x020700, "mlx5_core"),
    "Ethernet": (0x15B3, 0x1021, 0x020000, "mlx5_core"),
    "efa": (0x1D0F, 0xEFA0, 0x020000, "efa"),
    "cxi": (0x17DB, 0x0501, 0x020000, "cxi_ss1"),
    "bridge": (0x1000, 0xC030, 0x060400, "pcieport"),
    "other": (0x144D, 0xA824, 0x010802, "nvme"),
    "dma": (0x15B3, 0x2100, 0x080100, "mlx5_ib"),
}
DEFAULT_LINK = "32x16"


def fields(address: str) -> tuple[int, int, int, int]:
    """Domain, bus, device and function."""
    domain, bus, slot, function = (int(part, 16) for part in address.replace(".", ":").split(":"))
    return domain, bus, slot, function


def link_files(which: str, pcie: str) -> dict[str, str]:
    speed, lanes = pcie.split("x")
    return {f"{which}_link_speed": f"{float(speed):.1f} GT/s PCIe", f"{which}_link_width": lanes}


def identity(device: Json) -> tuple[int, int, int, str]:
    """A row as in MODELS."""
    given = int(device["device_id"], 16) if "device_id" in device else None
    if given is not None and given >> 16:
        raise ValueError(f"device_id {device['device_id']} does not fit in 16 bits")
    other = "dma" if given == MODELS["dma"][1] else "other"
    provider = provider_of(device)
    model = device.get("vendor") or device.get("link") if provider == "verbs" else provider
    vendor, product, pci_class, driver = MODELS[model or other]
    return vendor, product if given is None else given, pci_class, driver


def write_function(tree: Tree, folder: str, device: Json, buses: set[int],
                   numas: list[Json]) -> None:
    """The device itself or, given the buses below it, a bridge on its path."""
    address = folder.rpartition("/")[2]
    vendor, product, pci_class, driver = MODELS["bridge"] if buses else identity(device)
    config = bytearray(256)
    struct.pack_into("<HH4xI", config, 0, vendor, product, pci_class << 8)
    if buses:
        config[0x0E] = 1
        config[0x18:0x1B] = bytes([fields(address)[1], min(buses), max(buses)])
    tree.file(f"{folder}/config", bytes(config))

    everything = all_cpus(numas)
    local = all_cpus([numa for numa in numas if numa["id"] == device["numa"]]) or everything
    pcie = DEFAULT_LINK if buses else device.get("pcie", DEFAULT_LINK)
    tree.put(folder, vendor=f"0x{vendor:04x}", device=f"0x{product:04x}",
             subsystem_vendor=f"0x{vendor:04x}", subsystem_device="0x0001", revision="0x00",
             numa_node=device["numa"], local_cpulist=local, local_cpus=cpu_mask(local, everything),
             **{"class": f"0x{pci_class:06x}"}, **link_files("current", pcie),
             **link_files("max", pcie if buses else device.get("max_pcie", pcie)))
    tree.link(f"/sys/bus/pci/devices/{address}", folder)
    tree.link(f"/sys/bus/pci/drivers/{driver}/{address}", folder)
    tree.link(f"{folder}/driver", f"/sys/bus/pci/drivers/{driver}")
    tree.link(f"{folder}/subsystem", "/sys/bus/pci")


def link_virtual_functions(tree: Tree, devices: list[Json], functions: dict[str, str]) -> None:
    counts: Counter[str] = Counter()
    parents = {device["path"][-1]: device["physfn"] for device in devices if "physfn" in device}
    for address, physfn in parents.items():
        folder, parent = functions[address], functions[physfn]
        tree.link(f"{folder}/physfn", parent)
        tree.link(f"{parent}/virtfn{counts[physfn]}", folder)
        counts[physfn] += 1
        # A virtual function's link status register reads as zero.
        tree.put(folder, current_link_speed="Unknown", current_link_width=0)


def write_pci(tree: Tree, node: Json) -> dict[str, str]:
    """Returns the folder of each PCI address."""
    devices = list(node["devices"])
    listed = {device["path"][-1] for device in devices}
    devices += [{**device, "path": [*device["path"][:-1], device["physfn"]]}
                for device in devices if "physfn" in device and device["physfn"] not in listed]

    below: dict[str, set[int]] = {}
    for device in devices:
        for depth, address in enumerate(device["path"], 1):
            below.setdefault(address, set()).update(fields(a)[1] for a in device["path"][depth:])

    functions = {}
    # A function's own entry outranks that of a device which only runs on it.
    for device in sorted(devices, key=lambda device: not (device.get("sf") or device.get("soft"))):
        folder = "/sys/devices/pci" + device["path"][0].rpartition(":")[0]
        for address in device["path"]:
            folder = functions[address] = f"{folder}/{address}"
            write_function(tree, folder, device, below[address], node["numa"])
    link_virtual_functions(tree, node["devices"], functions)
    return functions
