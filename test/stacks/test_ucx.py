"""UCX's own code judges its lists, in a private network namespace."""
import json
import re

import pytest

from harness import PLAIN, device_of, load_node
from lists import selected_by
from machines import H100, H100_NICS, with_roce_rails
from stacks import OPEN_MPI

# Prints the NICs, by number, on which UCX would send to each NIC of another node.
JUDGE = """
import ctypes, json, os, socket, sys
ucs, nics = ctypes.CDLL(sys.argv[1]), json.loads(sys.argv[2])
devices = os.environ["UCX_NET_DEVICES"].split(",")
print(json.dumps([
    [number for number, (nic, interface) in enumerate(nics)
     if f"{nic}:1" in devices and ucs.ucs_netlink_is_best_route(
         socket.if_nametoindex(interface),
         socket.AF_INET.to_bytes(2, sys.byteorder) + bytes([0, 0, 192, 0, 2, 16 * peer + 2]) +
         bytes(8))]
    for peer in range(8)]))
"""


@pytest.fixture
def senders(derive):
    """senders(PREFIX, WRAPPER...), on the real kernel, with routes between all rails."""
    def run(prefix, *wrapper):
        nics = [(nic, device_of(load_node(H100), nic)["netdev"]) for nic in H100_NICS]
        network = "".join(f"""
            ip link add {interface} up type veth peer name switch{rail}
            ip link set switch{rail} up
            ip address add 192.0.2.{16 * rail + 1}/{prefix} dev {interface}
            ip route add 192.0.0.0/16 via 192.0.2.{16 * rail + 14} dev {interface} metric {rail}
            """ for rail, (_, interface) in enumerate(nics))
        done = PLAIN.run(derive(H100, with_roce_rails(prefix)), "unshare", "--net", "sh", "-ec",
                         f'{network} exec "$@"', "sh", *wrapper, "python3", "-c", JUDGE,
                         OPEN_MPI / "lib/libucs.so.0", json.dumps(nics), NODESIM_NETWORK="real",
                         LOCAL_RANK=1, rails="connected")
        return json.loads(done.stdout)
    return run


def test_on_routed_rails_ucx_needs_the_nodes_list_and_gets_it(senders):
    assert senders(28, "env", "UCX_NET_DEVICES=mlx5_3:1") == [[], [1], [], [], [], [], [], []]
    assert senders(28, "fi_affinity", "exec", "--") == [[rail] for rail in range(8)]


def test_on_one_subnet_the_ranks_own_nic_reaches_every_peer(senders):
    assert senders(24, "fi_affinity", "exec", "--") == [[1]] * 8


LISTS = ["all", "", "mlx5_1:1", "mlx5_1", "mlx5_1:2", "mlx5", "MLX5_1:1", "=mlx5_1:1",
         "mlx5_0:1,,mlx5_3:1", "mlx5_0:1, mlx5_3:1", "^mlx5_1:1", "^mlx5_1,mlx5_2", "^all",
         "mlx5_[1-3]:1", "mlx5_[9-11]", "mlx5_1[0-1]:1", "^mlx5_[0-9]", "mlx5_[3-1]", "mlx5_[1,3]",
         "mlx5_*"]


def test_check_and_ucx_agree_on_what_a_list_selects(derive):
    # UCX cannot open a simulated RDMA device, but it matches its tcp devices in the same way.
    def name_interfaces_as_ports(node):
        for nic in (device for device in node["devices"] if device["kind"] == "nic"):
            nic["netdev"] = f"{nic['name']}:1"

    stack, check = selected_by(derive(H100, name_interfaces_as_ports), "UCX_NET_DEVICES", LISTS,
                               ["unshare", "--net", f"{OPEN_MPI}/bin/ucx_info", "-p", "-u", "t"])
    assert len(check["all"]) == 12
    assert check == {value: set(re.findall(r" tcp/(\w+):1", done.stdout))
                     for value, done in stack.items()}
