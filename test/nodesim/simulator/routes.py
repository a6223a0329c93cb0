"""IP addresses, and the routing tables that fake_verbs.c shows under /proc/net."""
import sys
from ipaddress import IPv4Address, IPv4Interface, IPv6Address, IPv6Interface, ip_interface
from typing import Union

from .tree import Json, Tree

Address = Union[IPv4Address, IPv6Address]
Interface = Union[IPv4Interface, IPv6Interface]

# The subnet of the addresses that fake_verbs.c hands out.
DEFAULT_NETWORK = "127.1.0.0/16"
HEADER = "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT"
RTF_UP, RTF_GATEWAY = 1, 2


def address_of(nic: Json) -> Interface:
    if not nic.get("ip", True):
        raise ValueError(f"NIC {nic['name']} has \"ip\": false, so no address or default route")
    return ip_interface(nic.get("address", DEFAULT_NETWORK))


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
    for nic, netdev in sorted(interfaces, key=lambda pair: not pair[0].get("default_route")):
        if not (nic.get("ip", True) or nic.get("default_route")):
            continue
        own = address_of(nic)
        anywhere = ip_interface("0.0.0.0/0" if own.version == 4 else "::/0")
        if nic.get("default_route"):
            gateway = next((host for host in own.network.hosts() if host != own.ip), anywhere.ip)
            tables[own.version].append(route_line(netdev, anywhere, gateway))
        tables[own.version].append(route_line(netdev, own, anywhere.ip))
    for name, lines in (("route", tables[4]), ("ipv6_route", tables[6])):
        text = "".join(f"{line}\n" for line in dict.fromkeys(lines))
        tree.file(f"/sys/nodesim-{name}", text.encode(errors="surrogateescape"))
