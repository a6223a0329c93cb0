"""What the tests know of the node files, and edits for the derive fixture."""
from harness import device_of

A100, DGX1, H100, BONDS = "nvidia-dgx-a100", "nvidia-dgx-1", "nvidia-dgx-h100", "made-up-bonds"
FLAT_VM = "azure-ndv5-flat-vm"
DATA_DIRECT, DUAL_PORT = "gb300-data-direct", "oci-a100-dual-port"
FRONT_END, TWO_ADDRESSES = "oci-a10-equal-front-end", "dgx-a100-two-addresses"

# For tests that would take too long on every node: one of each build, with all NICs addressed.
VARIED_NODES = [A100, BONDS, FLAT_VM, "amd-mi300x-8gpu-8nic", "dell-r7525-cloudlab",
                "hgx-h20-4-roce-bonds", "intel-gaudi2-host-nics", "nvidia-gb200-tray"]

# Each GPU of the H100 has a NIC to itself, so a first NIC tells which GPU was meant.
H100_NICS = [f"mlx5_{number}" for number in (0, 3, 4, 5, 6, 9, 10, 11)]

# In stock order.  GPU 7 of the DGX-1 is nearest to the last, so its ranking is another.
DGX1_NICS = ["mlx5_0", "mlx5_2", "mlx5_1", "mlx5_3"]
GPU7 = "0000:8a:00.0"
GPU7_RANKING = ["mlx5_3", "mlx5_2", "mlx5_1", "mlx5_0"]
AUTO = {"policy": "auto", "device": f"pci:{GPU7}"}
EACH_GPU = [{"device": f"gpu:{number}"} for number in range(8)]


def gpus_of(node):
    return [device for device in node["devices"] if device["kind"] == "gpu"]


def uuid(index):
    """The simulator's default."""
    return f"GPU-{index:08x}-0000-4000-8000-000000000000"


def with_driver(vendor="nvidia", **keys):
    """Gives the GPUs a vendor and its driver's files.  A key has a value for each GPU."""
    def edit(node):
        node["gpu_driver"] = True
        for index, gpu in enumerate(gpus_of(node)):
            gpu.update(vendor=vendor, **{key: values[index] for key, values in keys.items()})
    return edit


def with_nics(**changes):
    """with_nics(mlx5_0={"up": False})"""
    def edit(node):
        for name, keys in changes.items():
            device_of(node, name).update(keys)
    return edit


def with_roce_rails(prefix, **keys):
    """The H100's rails become RoCE: on one subnet with a prefix of 24, and on one each with 28."""
    return with_nics(**{
        name: {"link": "Ethernet", "address": f"192.0.2.{16 * index + 1}/{prefix}", **keys}
        for index, name in enumerate(H100_NICS)})


def without(kind):
    return lambda node: node.update(devices=[d for d in node["devices"] if d["kind"] != kind])


def with_first_nic(name):
    """Verbs lists it before the others."""
    return lambda node: node["devices"].sort(key=lambda device: device.get("name") != name)


def with_virtual_functions(node):
    """Each NIC gets two, named as in mlx5_0v1, and verbs lists them after the others."""
    for nic in [device for device in node["devices"] if device["kind"] == "nic"]:
        *bridges, address = nic["path"]
        node["devices"] += [
            {**nic, "name": f"{nic['name']}v{number}", "netdev": f"{nic['netdev']}v{number}",
             "physfn": address, "path": [*bridges, f"{address[:-1]}{number + 1}"]}
            for number in (1, 2)]
