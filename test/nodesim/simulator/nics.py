"""RDMA and Slingshot devices, and the list that fake_verbs.c reads."""
import os

from .netdevs import VIRTUAL, bond_owners, write_bond, write_netdev
from .providers import provider_of
from .routes import accepts_local, address_of, write_routes, write_sysctls
from .tree import Json, Tree

DEFAULT_SUBNET = "fe80000000000000"

# Real tables have hundreds, which would only slow the tests.
GID_SLOTS = 8

DEFAULT_MTU = 9000

# A node may give these for all its NICs.
INHERITED = ("mtu", "routed", "source_rule_first", "sysctl")

# As in node.h.
FIRST_IFINDEX = 2
MAX_NICS = 4096
KINDS = ["InfiniBand", "Ethernet", "efa", "cxi"]


def check_name(name: str) -> None:
    if not 0 < len(os.fsencode(name)) < 64 or set(name) & set("/\n\0") or name in (".", ".."):
        raise ValueError(f"NIC name {name!r} is not a file name of 1 to 63 bytes on one line")


def subnet_of(nic: Json) -> int:
    subnet = int(nic.get("subnet", DEFAULT_SUBNET).replace(":", ""), 16)
    if subnet >> 64:
        raise ValueError(f"subnet {nic['subnet']} does not fit in 64 bits")
    return subnet


def kind_of(nic: Json) -> str:
    """One of KINDS."""
    return str(nic["link"]) if provider_of(nic) == "verbs" else provider_of(nic)


def port_gbps(nic: Json) -> float:
    gbps: float = nic.get("port_gbps", nic["gbps"])
    return gbps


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


def write_port_tables(tree: Tree, nic: Json, guid: int, port: str, netdev: str) -> None:
    """A slot without an interface is a folder: it opens, and then fails to read."""
    roce = kind_of(nic) == "Ethernet"
    used = nic.get("gid_index", 0) if roce else 0
    for slot in range(1 if kind_of(nic) == "efa" else max(GID_SLOTS, used + 1)):
        gid = subnet_of(nic) << 64 | guid if slot == used else 0
        tree.put(f"{port}/gids", **{str(slot): gid.to_bytes(16, "big").hex(":", 2)})
        if roce and slot == used:
            tree.put(f"{port}/gid_attrs/ndevs", **{str(slot): netdev})
        else:
            tree.folder(f"{port}/gid_attrs/ndevs/{slot}")
    tree.put(f"{port}/pkeys", **{"0": "0xffff"})


def write_rdma_device(tree: Tree, nic: Json, guid: int, parent: str, netdev: str) -> None:
    folder = f"{VIRTUAL if nic.get('soft') else parent}/infiniband/{nic['name']}"
    tree.put(folder, node_type="4: RNIC" if nic.get("iwarp") else "1: CA",
             node_guid=f"0000:0000:0000:{guid:04x}")
    for number, up in enumerate([nic.get("up", True)] + [True] * nic.get("second_port", False), 1):
        port = f"{folder}/ports/{number}"
        tree.put(port, state="4: ACTIVE" if up else "1: DOWN", link_layer=kind_of(nic),
                 phys_state="5: LinkUp" if up else "3: Disabled", rate=rate_of(port_gbps(nic)))
        write_port_tables(tree, nic, guid, port, netdev)
    if kind_of(nic) == "efa":
        tree.put(folder, node_type="7: unspecified")
        tree.put(f"{folder}/ports/1", link_layer="Unknown")
    if nic.get("soft"):
        tree.put(folder, parent=netdev)
    else:
        tree.link(f"{folder}/device", parent)
    tree.link(f"/sys/class/infiniband/{nic['name']}", folder)


def write_cxi_device(tree: Tree, nic: Json, parent: str) -> None:
    for kind in ("cxi", "cxi_user"):
        folder = f"{parent}/{kind}/{nic['name']}"
        tree.link(f"{folder}/device", parent)
        tree.link(f"/sys/class/{kind}/{nic['name']}", folder)
    if nic.get("accessible", True):
        tree.file(f"/dev/{nic['name']}")


def write_uverbs(tree: Tree, nic: Json, index: int, parent: str) -> None:
    folder = f"{VIRTUAL if nic.get('soft') else parent}/infiniband_verbs/uverbs{index}"
    tree.put(folder, ibdev=nic["name"])
    tree.link(f"/sys/class/infiniband_verbs/uverbs{index}", folder)
    tree.put("/sys/class/infiniband_verbs", abi_version=6)
    if nic.get("accessible", True):
        tree.file("/dev/infiniband/rdma_cm")
        tree.file(f"/dev/infiniband/uverbs{index}")


def traits_of(nic: Json, netdev: str, node: Json) -> int:
    """In the order of node.h's enum trait."""
    route = nic.get("default_route", False)
    traits = [nic.get("up", True), netdev and nic.get("ip", True), nic.get("iwarp"),
              nic.get("second_port"), nic.get("routed", True), route is True, route == "multipath",
              accepts_local(nic, node), nic.get("source_rule_first")]
    return sum(bool(trait) << bit for bit, trait in enumerate(traits))


def write_list(tree: Tree, node: Json, listed: list[tuple[Json, str]],
               functions: dict[str, str]) -> None:
    ifindexes: dict[str, int] = {}
    lines = []
    for row, (nic, netdev) in enumerate(listed):
        address = address_of(nic, row)
        # No name has a slash, so one can stand for a space.
        fields = [nic["name"].replace(" ", "/"), netdev[:15],
                  ifindexes.setdefault(netdev, FIRST_IFINDEX + row), int(port_gbps(nic)),
                  KINDS.index(kind_of(nic)), f"{traits_of(nic, netdev, node):x}",
                  f"{subnet_of(nic):x}", address.ip, address.netmask]
        if "data_direct" in nic:
            fields.append(functions[nic["data_direct"]].removeprefix("/sys"))
        lines.append(" ".join(map(str, fields)))
    tree.put("/sys", **{"nodesim-nics": "\n".join(lines)})


def netdev_of(nic: Json, index: int) -> str:
    """An EFA has none."""
    if kind_of(nic) == "efa":
        return ""
    usual = nic["name"].replace("cxi", "hsn") if kind_of(nic) == "cxi" else f"net{index}"
    return str(nic.get("netdev") or usual)


def write_nics(tree: Tree, node: Json, functions: dict[str, str]) -> None:
    inherited: Json = {"mtu": DEFAULT_MTU, **{key: node[key] for key in INHERITED if key in node}}
    nics = [{**inherited, **device} for device in node["devices"] if device["kind"] == "nic"]
    if len(nics) > MAX_NICS:
        raise ValueError(f"a node has at most {MAX_NICS} NICs")
    parents = {nic["name"]: write_parent(tree, nic, index, functions[nic["path"][-1]])
               for index, nic in enumerate(nics)}
    bonded: dict[str, str] = {}
    for bond in node.get("bonds", []):
        mtu = next(nic["mtu"] for nic in nics if nic["name"] in bond_owners(bond))
        bonded.update(dict.fromkeys(bond_owners(bond), write_bond(tree, bond, parents, mtu)))

    with_uverbs = any("accessible" in nic or kind_of(nic) == "efa" for nic in nics)
    listed: list[tuple[Json, str]] = []
    for index, nic in enumerate(nics):
        name, parent = nic["name"], parents[nic["name"]]
        check_name(name)
        netdev = bonded.get(name) or netdev_of(nic, index)
        if netdev and name not in bonded:
            write_netdev(tree, parent, netdev, nic["gbps"], nic.get("up", True), nic["mtu"])
        if nic.get("accessible", True):
            listed.append((nic, netdev))
        if kind_of(nic) == "cxi":
            write_cxi_device(tree, nic, parent)
            continue
        if with_uverbs:
            write_uverbs(tree, nic, index, parent)
        # The stand-in knows a port's GUID by its row.
        guid = len(listed) if nic.get("accessible", True) else MAX_NICS + index + 1
        write_rdma_device(tree, nic, guid, parent, netdev)
    write_list(tree, node, listed, functions)
    write_routes(tree, listed)
    write_sysctls(tree, node, listed)
