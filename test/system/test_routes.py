"""The route queries, put to the real kernel on veth pairs, and to the simulator."""
import json
from typing import NamedTuple, Optional

import pytest

from harness import ASAN, PLAIN, device_of
from machines import DGX1
from probe import call, in_child, lists, stock_list

NICS = [f"mlx5_{rail}" for rail in range(4)]

# A network of its own, with the kernel's defaults whatever the host's are.
PRIVATE = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "sh", "-ec"]
START = """
    conf() { for f in /proc/sys/net/ipv4/conf/${3:-*}/$1; do echo "$2" > "$f"; done; }
    each() { for k in 0 1 2 3; do eval "$1"; done; }
    for name in accept_local arp_filter arp_ignore rp_filter; do conf $name 0; done
    ip link set lo up
    each 'ip link add rail$k up type veth peer name switch$k; ip link set switch$k up'
"""
UNPRIVILEGED = "setpriv --bounding-set=-all --inh-caps=-all"

FLAT, SUBNETS, PAIRS = "10.0.0.1$k/24", "10.0.$k.1/24", "10.0.$k.1/31"
FLAT6, SUBNETS6, PAIRS6 = "fd00::1$k/64", "fd00:$k::1/64", "fd00:$k::1/127"
ACCEPTS = "conf accept_local 1; conf arp_ignore 1;"


def tables(source, route, family="-4", rails="0 1 2 3"):
    """A routing table for each rail, chosen by the source address."""
    return f"""for k in {rails}; do
        ip {family} route add {route} dev rail$k table 10$k
        ip {family} rule add pref 10$k from {source.partition("/")[0]} table 10$k; done;"""


ROUTED = tables(SUBNETS, "default via 10.0.$k.254")
OWN_TABLES = tables(FLAT, "10.0.0.0/24")
LOCAL_LAST = """each 'ip rule add pref 50 iif rail$k table local'
    ip rule add pref 200 table local; ip rule del pref 0;"""


class Network(NamedTuple):
    state: str
    address: str
    commands: str = ""
    keys: Optional[dict] = None  # those of a simulated NIC on such a network


def sysctl(**values):
    return {"sysctl": values}


NETWORKS = {
    "one-subnet-defaults": Network("not-local", FLAT, "", sysctl(accept_local=0, arp_ignore=0)),
    "one-subnet-arp-ignore": Network("not-local", FLAT, "conf arp_ignore 1",
                                     sysctl(accept_local=0)),
    "one-subnet-accept-local": Network("connected", FLAT, ACCEPTS, {}),
    "one-subnet-loose-rp-filter": Network("connected", FLAT, f"{ACCEPTS} conf rp_filter 2",
                                          sysctl(rp_filter=2)),
    "one-subnet-strict-rp-filter": Network("not-local", FLAT, f"{ACCEPTS} conf rp_filter 1",
                                           sysctl(rp_filter=1)),
    "one-subnet-one-nic-refuses": Network("not-local", FLAT, "conf accept_local 1 'rail[123]'"),
    "arp-filter": Network("arp-filtered", FLAT, f"{ACCEPTS} conf arp_filter 1 all; {OWN_TABLES}",
                          sysctl(arp_filter=1)),
    "arp-filter-on-one-nic": Network("arp-filtered", FLAT, f"{ACCEPTS} conf arp_filter 1 rail2"),
    "arp-filter-source-rules-first": Network(
        "connected", FLAT, f"{ACCEPTS} conf arp_filter 1; {OWN_TABLES} {LOCAL_LAST}",
        {"source_rule_first": True, **sysctl(arp_filter=1)}),
    "strict-rp-filter-source-rules-first": Network(
        "connected", FLAT, f"{ACCEPTS} conf rp_filter 1; {OWN_TABLES} {LOCAL_LAST}",
        {"source_rule_first": True, **sysctl(rp_filter=1)}),

    "isolated": Network("no-route", SUBNETS, ACCEPTS, {"routed": False}),
    "isolated-but-for-a-default-route": Network("no-route", SUBNETS,
                                                "ip route add default via 10.0.0.254"),
    "routed": Network("connected", SUBNETS, ACCEPTS + ROUTED, {}),
    "routed-without-accept-local": Network("connected", SUBNETS, ROUTED, sysctl(accept_local=0)),
    "routed-but-for-one-rail": Network(
        "no-route", SUBNETS, tables(SUBNETS, "default via 10.0.$k.254", rails="0 1 3")),
    "routed-by-metrics": Network(
        "connected", SUBNETS, "each 'ip route add 10.0.0.0/16 via 10.0.$k.254 metric $k'"),
    "routed-by-multipath": Network(
        "connected", SUBNETS, "ip route add default $(each 'echo nexthop via 10.0.$k.254')",
        {"routed": False, "default_route": "multipath"}),
    "prohibited": Network("no-route", SUBNETS,
                          ROUTED + "ip rule add pref 50 from 10.0.1.1 to 10.0.2.0/24 prohibit"),
    "two-subnets-one-route-each": Network(
        "no-route", "10.0.$((k / 2)).1$k/24",
        f"{ACCEPTS} ip route add default via 10.0.0.254 dev rail1;"
        "ip route add default via 10.0.1.254 dev rail3 metric 1"),
    "point-to-point": Network("connected", PAIRS, tables(PAIRS, "default via 10.0.$k.0")),
    "point-to-point-isolated": Network("no-route", PAIRS, "", {"routed": False}),

    "ipv6-one-subnet": Network("connected", FLAT6, "", sysctl(accept_local=0)),
    "ipv6-routed": Network("connected", SUBNETS6,
                           tables(SUBNETS6, "default via fd00:$k::fe", "-6"), {}),
    "ipv6-isolated": Network("no-route", SUBNETS6, "", {"routed": False}),
    # Packets for a sibling's subnet would leave by the sibling.
    "ipv6-routed-without-source-rules": Network(
        "no-route", SUBNETS6, "each 'ip route add default via fd00:$k::fe metric 1$k'"),
    "ipv6-point-to-point": Network("connected", PAIRS6,
                                   tables(PAIRS6, "default via fe80::1", "-6"), {}),
    "ipv6-point-to-point-in-one-table": Network(
        "connected", PAIRS6, "each 'ip route append default via fe80::1 dev rail$k'"),
    "ipv6-point-to-point-isolated": Network("no-route", PAIRS6, "", {"routed": False}),
    "ipv6-link-local": Network("no-route", "fe80::1$k/64", "", {}),
}


def rails(address=None, **keys):
    def edit(node):
        for rail, name in enumerate(NICS):
            nic = device_of(node, name)
            nic.update({"link": "Ethernet", "netdev": f"rail{rail}", **keys})
            if address:
                nic["address"] = address.replace("$k", str(rail))
    return edit


def addressed(address, interface="rail"):
    nodad = "nodad" if ":" in address else ""
    return f"each 'ip address add {address} dev {interface}$k {nodad}';"


def on_kernel(node, commands, command="fi_affinity capture -"):
    return PLAIN.run(node, *PRIVATE, f"{START}{commands}\n{UNPRIVILEGED} {command}",
                     NODESIM_NETWORK="real")


def kernel_capture(node, commands):
    return json.loads(on_kernel(node, commands).stdout)


def simulated_capture(node, build=PLAIN, **variables):
    return json.loads(build.run(node, "fi_affinity", "capture", "-", **variables).stdout)


def default_routes(capture):
    return [nic["name"] for nic in capture["nics"] if nic["default_route"]]


@pytest.mark.parametrize("name", NETWORKS)
def test_the_kernel_and_the_simulator_judge_a_network_alike(derive, name):
    network = NETWORKS[name]
    real = kernel_capture(derive(DGX1, rails()), addressed(network.address) + network.commands)
    assert real["rails"]["state"] == network.state
    if network.keys is not None:
        simulated = simulated_capture(derive(DGX1, rails(network.address, **network.keys)), ASAN)
        assert simulated["rails"] == real["rails"]
        assert default_routes(simulated) == default_routes(real)


def test_the_pair_that_fails_is_named(derive):
    network = NETWORKS["routed-but-for-one-rail"]
    capture = kernel_capture(derive(DGX1, rails()), addressed(network.address) + network.commands)
    assert (capture["rails"]["from"], capture["rails"]["to"]) == ("mlx5_2", "mlx5_3")


def bonds(node):
    rails()(node)
    node["bonds"] = [{"rdma": name, "netdev": f"bond{rail}", "vlan": f"vlan{rail}",
                      "mode": "802.3ad", "members": [{"netdev": f"rail{rail}", "gbps": 100}]}
                     for rail, name in enumerate(NICS)]


# Not every kernel has bonds and VLANs.  To its routing, a bridge and a macvlan are the same.
BONDED = """each 'ip link add bond$k up type bridge; ip link set rail$k master bond$k
    ip link add vlan$k up link bond$k type macvlan';""" + addressed(SUBNETS, "bond")
ROUTED_BONDS = BONDED + ROUTED.replace("rail$k", "bond$k")
ISOLATED_VLANS = ROUTED_BONDS + addressed("10.1.$k.1/24", "vlan")


@pytest.mark.parametrize("commands, state", [
    (BONDED, "no-route"), (ROUTED_BONDS, "connected"), (ISOLATED_VLANS, "connected"),
    (ISOLATED_VLANS + "export FI_VERBS_IFACE=vlan", "no-route"),
], ids=["isolated", "routed", "vlans-unused", "vlans-chosen"])
def test_of_a_bond_the_address_that_verbs_lists_first_is_asked(derive, commands, state):
    assert kernel_capture(derive(DGX1, bonds), commands)["rails"]["state"] == state


@pytest.mark.parametrize("commands, state",
                         [(ROUTED, "not-local"), (ACCEPTS + ROUTED, "connected")],
                         ids=["defaults", "accept-local"])
def test_software_devices_on_routed_rails_need_accept_local(derive, commands, state):
    capture = kernel_capture(derive(DGX1, rails(soft=True)), addressed(SUBNETS) + commands)
    assert capture["rails"]["state"] == state


@pytest.mark.parametrize("keys", [{"ip": False}, {"address": "fe80::1$k/64", "link": "InfiniBand"}],
                         ids=["no-address", "ipoib-link-local"])
def test_nics_that_need_no_route_have_nothing_to_ask(derive, keys):
    capture = simulated_capture(derive(DGX1, rails(**keys)), NODESIM_NETWORK="refuses")
    assert capture["rails"]["state"] == "connected"


def test_a_huge_table_is_not_read_past_its_default_routes(derive):
    commands = addressed(SUBNETS) + """
        ip route add default nexthop via 10.0.0.254 nexthop via 10.0.2.254
        ip route add default via 10.0.3.254 metric 9
        ip route add 0.0.0.0/1 via 10.0.1.254
        ip route add default via 10.0.1.254 table 7
        awk 'BEGIN { for (i = 0; i < 20000; i++)
            printf "route add 11.0.%d.%d dev rail1 table %d\\n", i / 256, i % 256, i % 2 ? 7 : 254 }
        ' | ip -batch -"""
    done = on_kernel(derive(DGX1, rails()), commands,
                     "strace -e trace=recvmsg fi_affinity capture -")
    assert default_routes(json.loads(done.stdout)) == ["mlx5_0", "mlx5_2", "mlx5_3"]
    assert 0 < done.stderr.count("recvmsg(") < 20


def test_no_rail_of_a_multipath_default_route_is_taken_for_a_front_end(derive):
    node = derive(DGX1, rails(SUBNETS, routed=False, default_route="multipath"))
    answers = lists(PLAIN, node, [{"LOCAL_RANK": rank} for rank in range(8)], policy="auto",
                    device="gpu:rank")
    assert sorted(answer.first for answer in answers) == sorted(2 * NICS)


@pytest.mark.parametrize("kernel, words", [
    ("refuses", "cannot be asked"), ("silent", "cannot be asked"), ("old", "cannot be asked"),
    ("short", "stock order")])
def test_a_kernel_that_gives_no_answer_leaves_stocks_list(derive, kernel, words):
    node = derive(DGX1, rails(SUBNETS))
    [answer] = lists(ASAN, node, [{"NODESIM_NETWORK": kernel}], policy="auto", device="gpu:rank",
                     LOCAL_RANK=0)
    assert words in answer.warning
    assert answer.entries == stock_list(PLAIN, node, "want-provider verbs").entries


@pytest.mark.parametrize("kernel", [None, "refuses", "silent"])
def test_no_descriptor_stays_open(derive, tmp_path, kernel):
    def note(name):
        return f"sh ls -l /proc/$PPID/fd | grep -c 'socket:\\|/sys/' > {tmp_path / name} || true"

    call(PLAIN, derive(DGX1, rails(SUBNETS)), *in_child({}, note("before"), "list", note("after")),
         policy="auto", device="gpu:rank", LOCAL_RANK=0, NODESIM_NETWORK=kernel)
    assert (tmp_path / "after").read_text() == (tmp_path / "before").read_text()
