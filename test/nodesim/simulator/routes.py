"""IP addresses, and the routing tables and sysctls that fake_verbs.c shows under /proc."""
import sys
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_interface
from typing import Union

from .tree import Json, Tree

Address = Union[IPv4Address, IPv6Address]
Interface = Union[IPv4Interface, IPv6Interface]

FIRST_ADDRESS = IPv4Address("127.1.0.1")
# Those of a node that is set up for several NICs on one subnet.
SYSCTLS = {"accept_local": 1, "arp_filter": 0, "arp_ignore": 1, "rp_filter": 0}
HEADER = "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT"
RTF_UP, RTF_GATEWAY = 1, 2


def address_of(nic: Json, row: int) -> Interface:
    if not nic.get("ip", True) and ("address" in nic or nic.get("default_route")):
        raise ValueError(f"NIC {nic['name']} has \"ip\": false, so no address or default route")
    return ip_interface(nic.get("address", f"{FIRST_ADDRESS + row}/16"))


def sysctls_of(nic: Json) -> dict[str, int]:
    """Those of its interface.  The kernel takes the greater of these and those of "all"."""
    if nic.get("sysctl", {}).keys() - SYSCTLS.keys():
        raise ValueError(f"the simulated sysctls are {', '.join(SYSCTLS)}")
    return {**SYSCTLS, **nic.get("sysctl", {})}


def accepts_local(nic: Json, node: Json) -> bool:
    """Whether it takes a packet from another of the node's own addresses."""
    accept_local, rp_filter = (max(sysctls_of(nic)[name], node.get("sysctl_all", {}).get(name, 0))
                               for name in ("accept_local", "rp_filter"))
    return bool(accept_local) and (rp_filter != 1 or nic.get("source_rule_first", False))


def write_sysctls(tree: Tree, node: Json, interfaces: list[tuple[Json, str]]) -> None:
    tree.put("/sys/nodesim-sysctl/all",
             **{**dict.fromkeys(SYSCTLS, 0), **node.get("sysctl_all", {})})
    for nic, netdev in interfaces:
        if netdev:
            tree.put(f"/sys/nodesim-sysctl/{netdev}", **sysctls_of(nic))


def route_line(netdev: str, to: Interface, gateway: Address) -> str:
    flags = RTF_UP | (RTF_GATEWAY if int(gateway) else 0)
    network = to.network
    if to.version == 6:
        return (f"{int(network[0]):032x} {network.prefixlen:02x} {0:032x} 00 {int(gateway):032x} "
                f"{256:08x} {1:08x} {0:08x} {flags:08x} {netdev:>8}")
    destination, via, mask = (f"{int.from_bytes(address.packed, sys.byteorder):08X}"
                              for address in (network[0], gateway, network.netmask))
    return f"{netdev}\t{destination}\t{via}\t{flags:04X}\t0\t0\t0\t{mask}\t0\t0\t0".ljust(127)


def write_routes(tree: Tree, interfaces: list[tuple[Json, str]]) -> None:
    """Takes each NIC with its interface."""
    tables: dict[int, list[str]] = {4: [HEADER.ljust(127)], 6: []}
    hops = [nic for nic, _ in interfaces if nic.get("default_route") == "multipath"]
    for row, (nic, netdev) in sorted(enumerate(interfaces),
                                     key=lambda item: not item[1][0].get("default_route")):
        if not (netdev and nic.get("ip", True)):
            continue
        own = address_of(nic, row)
        anywhere = ip_interface("0.0.0.0/0" if own.version == 4 else "::/0")
        # Of a multipath route, this file has the first hop alone.
        if nic.get("default_route") and nic not in hops[1:]:
            gateway = next((host for host in own.network.hosts() if host != own.ip), anywhere.ip)
            tables[own.version].append(route_line(netdev, anywhere, gateway))
        tables[own.version].append(route_line(netdev, own, anywhere.ip))
    for name, lines in (("route", tables[4]), ("ipv6_route", tables[6])):
        text = "".join(f"{line}\n" for line in dict.fromkeys(lines))
        tree.file(f"/sys/nodesim-{name}", text.encode(errors="surrogateescape"))
