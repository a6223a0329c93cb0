"""RDMA devices, and the list that fake_verbs.c reads."""
import os

from .netdevs import VIRTUAL, bond_owners, write_bond, write_netdev
from .tree import Json, Tree

DEFAULT_SUBNET = "fe80000000000000"

# Real tables have hundreds, which would only slow the tests.
GID_SLOTS = 8


def check_name(name: str) -> None:
    if not 0 < len(os.fsencode(name)) < 64 or set(name) & set("/\n\0") or name in (".", ".."):
        raise ValueError(f"NIC name {name!r} is not a file name of 1 to 63 bytes on one line")


def subnet_of(nic: Json) -> int:
    subnet = int(nic.get("subnet", DEFAULT_SUBNET).replace(":", ""), 16)
    if subnet >> 64:
        raise ValueError(f"subnet {nic['subnet']} does not fit in 64 bits")
    return subnet


def rate_of(gbps: float) -> str:
    names = {40: " QDR", 56: " FDR", 100: " EDR", 200: " HDR", 400: " NDR", 800: " XDR"}
    return f"{gbps} Gb/sec (4X{names.get(int(gbps), '')})"


def write_parent(tree: Tree, nic: Json, index: int, function: str) -> str:
    """Returns the device that the NIC's interfaces belong to."""
    if nic.get("soft"):
        return f"{function}/virtio{index}"
    if not nic.get("sf"):
        return function
    name = f"mlx5_core.sf.{index}"
    tree.put(f"{function}/{name}", sfnum=index)
    tree.link(f"/sys/bus/auxiliary/devices/{name}", f"{function}/{name}")
    tree.link(f"{function}/{name}/subsystem", "/sys/bus/auxiliary")
    return f"{function}/{name}"


def write_gid_table(tree: Tree, nic: Json, folder: str, netdev: str) -> None:
    """An empty slot is a folder: it opens, and then fails to read."""
    used = nic.get("gid_index", 0) if nic["link"] == "Ethernet" else None
    for slot in range(max(GID_SLOTS, (used or 0) + 1)):
        if slot == used:
            tree.put(folder, **{str(slot): netdev})
        else:
            tree.folder(f"{folder}/{slot}")


def write_rdma_device(tree: Tree, nic: Json, index: int, parent: str, netdev: str) -> str:
    up = nic.get("up", True)
    folder = f"{VIRTUAL if nic.get('soft') else parent}/infiniband/{nic['name']}"
    tree.put(folder, node_type="1: CA", node_guid=f"0000:0000:0000:{index + 1:04x}")
    tree.put(f"{folder}/ports/1", state="4: ACTIVE" if up else "1: DOWN", link_layer=nic["link"],
             phys_state="5: LinkUp" if up else "3: Disabled", rate=rate_of(nic["gbps"]))
    write_gid_table(tree, nic, f"{folder}/ports/1/gid_attrs/ndevs", netdev)
    if nic.get("soft"):
        tree.put(folder, parent=netdev)
    else:
        tree.link(f"{folder}/device", parent)
    tree.link(f"/sys/class/infiniband/{nic['name']}", folder)
    return folder


def write_gid(tree: Tree, nic: Json, index: int, folder: str) -> None:
    gid = (subnet_of(nic) << 64 | index + 1).to_bytes(16, "big")
    tree.put(f"{folder}/ports/1/gids", **{"0": gid.hex(":", 2)})


def write_uverbs(tree: Tree, nic: Json, index: int, parent: str) -> None:
    folder = f"{VIRTUAL if nic.get('soft') else parent}/infiniband_verbs/uverbs{index}"
    tree.put(folder, ibdev=nic["name"])
    tree.link(f"/sys/class/infiniband_verbs/uverbs{index}", folder)
    tree.file("/dev/infiniband/rdma_cm")
    if nic.get("accessible", True):
        tree.file(f"/dev/infiniband/uverbs{index}")


def verbs_row(nic: Json, netdev: str) -> str:
    # No name has a slash, so one can stand for a space.
    row = [nic["name"].replace(" ", "/"), netdev[:15], int(nic["gbps"]),
           int(nic.get("up", True)), int(nic["link"] == "Ethernet")]
    if "ip" in nic or "subnet" in nic:
        row += [int(nic.get("ip", True)), f"{subnet_of(nic):x}"]
    return " ".join(map(str, row))


def write_nics(tree: Tree, node: Json, functions: dict[str, str]) -> None:
    nics = [device for device in node["devices"] if device["kind"] == "nic"]
    parents = {nic["name"]: write_parent(tree, nic, index, functions[nic["path"][-1]])
               for index, nic in enumerate(nics)}
    bonded: dict[str, str] = {}
    for bond in node.get("bonds", []):
        bonded.update(dict.fromkeys(bond_owners(bond), write_bond(tree, bond, parents)))

    keys, rows = {key for nic in nics for key in nic}, []
    for index, nic in enumerate(nics):
        name, parent = nic["name"], parents[nic["name"]]
        check_name(name)
        netdev = bonded.get(name) or nic.get("netdev") or f"net{index}"
        if name not in bonded:
            write_netdev(tree, parent, netdev, nic["gbps"], nic.get("up", True))
        folder = write_rdma_device(tree, nic, index, parent, netdev)
        if "subnet" in keys:
            write_gid(tree, nic, index, folder)
        if "accessible" in keys:
            write_uverbs(tree, nic, index, parent)
        if nic.get("accessible", True):
            rows.append(verbs_row(nic, netdev))
    tree.put("/sys", **{"nodesim-nics": "\n".join(rows)})
