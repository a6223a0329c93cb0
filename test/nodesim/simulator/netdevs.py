"""Network interfaces and bonds."""
from .tree import Json, Tree

VIRTUAL = "/sys/devices/virtual"
BOND_MODES = ["balance-rr", "active-backup", "balance-xor", "broadcast", "802.3ad"]


def write_netdev(tree: Tree, parent: str, name: str, gbps: float, up: bool, mtu: int) -> str:
    folder = f"{parent}/net/{name}"
    tree.put(folder, operstate="up" if up else "down", mtu=mtu)
    if up:
        tree.put(folder, speed=int(gbps * 1000) or -1, carrier=1)
    else:
        # Like the kernel's files, a folder opens and then fails to read.
        tree.folder(f"{folder}/speed")
        tree.folder(f"{folder}/carrier")
    tree.link(f"/sys/class/net/{name}", folder)
    if parent != VIRTUAL:
        tree.link(f"{folder}/device", parent)
    return folder


def bond_owners(bond: Json) -> list[str]:
    """The RDMA device of each member."""
    rdma = bond["rdma"]
    return rdma if isinstance(rdma, list) else [rdma] * len(bond["members"])


def write_bond(tree: Tree, bond: Json, parents: dict[str, str], mtu: int) -> str:
    """Returns the interface that the bond's RDMA devices name in their GID tables."""
    name, members = bond["netdev"], bond["members"]
    live = [member for member in members if member.get("up", True)]
    carrying = live[:1] if bond["mode"] == "active-backup" else live
    # Linux sums the members that can transmit.
    gbps = sum(member["gbps"] for member in carrying)
    master = write_netdev(tree, VIRTUAL, name, gbps, bool(live), mtu)
    tree.put(f"{master}/bonding", mode=f"{bond['mode']} {BOND_MODES.index(bond['mode'])}",
             slaves=" ".join(member["netdev"] for member in members))
    for member, owner in zip(members, bond_owners(bond)):
        up = member in live
        folder = write_netdev(tree, parents[owner], member["netdev"], member["gbps"], up, mtu)
        standby = bond["mode"] == "active-backup" and member not in carrying
        tree.put(f"{folder}/bonding_slave", state="backup" if standby else "active",
                 mii_status="up" if up else "down")
        tree.link(f"{master}/lower_{member['netdev']}", folder)
        tree.link(f"{folder}/master", master)
        tree.link(f"{folder}/upper_{name}", master)
    if "vlan" in bond:
        vlan = write_netdev(tree, VIRTUAL, bond["vlan"], gbps, bool(live), mtu)
        tree.link(f"{vlan}/lower_{name}", master)
        tree.link(f"{master}/upper_{bond['vlan']}", vlan)
    return str(bond.get("vlan", name))
