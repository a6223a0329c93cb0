"""The simulator and its score, which the other tests take on trust."""
import errno
import json
import re
import subprocess
import sys

import pytest

from harness import PLAIN, TEST, device_of, load_node
from machines import DGX1, H100, with_nics
from probe import STOCK

ADDRESSED = with_nics(
    mlx5_0={"netdev": "ib1", "ip": False},
    mlx5_2={"netdev": "ib10", "address": "198.51.100.7/24", "default_route": True},
    mlx5_1={"netdev": "ib2", "address": "2001:db8::7/64"},
    mlx5_3={"netdev": "ib3"})


def connected_entries(node, *options, **variables):
    text = PLAIN.run(node, "fi_info", "-p", "verbs", "-t", "FI_EP_MSG", "-v", *options,
                     status=None, **STOCK, **variables).stdout
    return re.findall(r"src_addr: (\S+).*?fi_domain_attr:.*?name: (\S+)", text, re.S)


def test_verbs_lists_each_address_and_then_the_gid(derive, libfabric):
    def gid(number):
        return f"fi_sockaddr_ib://[fe80::{number}]:0xffff:0x13f:0x0"

    assert connected_entries(derive(DGX1, ADDRESSED), LD_LIBRARY_PATH=libfabric) == [
        (gid(1), "mlx5_0"),
        ("fi_sockaddr_in://198.51.100.7:0", "mlx5_2"), (gid(2), "mlx5_2"),
        ("fi_sockaddr_in6://[2001:db8::7]:0", "mlx5_1"), (gid(3), "mlx5_1"),
        ("fi_sockaddr_in://127.1.0.4:0", "mlx5_3"), (gid(4), "mlx5_3")]


def test_a_source_address_selects_its_nic(derive):
    assert connected_entries(derive(DGX1, ADDRESSED), "-s", "2001:db8::7") == [
        ("fi_sockaddr_in6://[2001:db8::7]:0", "mlx5_1")]


def test_a_chosen_interface_leaves_only_its_ip_entry(derive):
    node = derive(DGX1, ADDRESSED)
    assert connected_entries(node, FI_VERBS_IFACE="ib3") == [
        ("fi_sockaddr_in://127.1.0.4:0", "mlx5_3")]
    # A name is a prefix only if no interface has it, with or without an address.
    assert connected_entries(node, FI_VERBS_IFACE="ib1") == []


@pytest.mark.parametrize("reader", [["cat"], ["sed", ""], ["grep", ""]], ids=lambda words: words[0])
def test_the_routes_are_the_nodes(derive, reader):
    def routes(node):
        rows = PLAIN.run(node, *reader, "/proc/net/route").stdout.splitlines()[1:]
        return [(row[0], row[1], row[7]) for row in map(str.split, rows)]

    assert routes(derive(DGX1, ADDRESSED)) == [
        ("ib10", "00000000", "00000000"), ("ib10", "006433C6", "00FFFFFF"),
        ("ib3", "0000017F", "0000FFFF")]
    assert {mask for _, _, mask in routes(DGX1)} == {"0000FFFF"}


def test_ids_and_rates_are_as_given(derive):
    node = derive(H100, with_nics(mlx5_0={"device_id": "101b", "port_gbps": 40, "netdev": "x"}))
    assert PLAIN.run(node, "sh", "-c", "cd /sys/class/infiniband/mlx5_0; "
                     "cat device/vendor device/device ports/1/rate /sys/class/net/x/speed"
                     ).stdout == "0x15b3\n0x101b\n40 Gb/sec (4X QDR)\n400000\n"


ASK_DATA_DIRECT = """
import ctypes, json
process = ctypes.CDLL(None)
process.ibv_get_device_list.restype = ctypes.POINTER(ctypes.c_void_p)
process.ibv_open_device.restype = ctypes.c_void_p
device = ctypes.c_void_p(process.ibv_get_device_list(None)[0])
context = ctypes.c_void_p(process.ibv_open_device(device))
path = ctypes.create_string_buffer(256)
process.dlsym.restype = ctypes.c_void_p
found = process.dlsym(None, b"mlx5dv_get_data_direct_sysfs_path")
ask = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)(found or 0)
print(json.dumps(found and [ask(context, path, 8), ask(context, path, 256), path.value.decode()]))
"""


def test_data_direct_answers_as_libmlx5_does():
    def ask(node, **variables):
        return json.loads(PLAIN.run(node, sys.executable, "-c", ASK_DATA_DIRECT,
                                    **variables).stdout)

    name = "gb300-data-direct"
    node = load_node(name)
    dma = device_of(node, device_of(node, "mlx5_0")["data_direct"])["path"]
    path = f"/devices/pci{dma[0][:7]}/{'/'.join(dma)}"
    assert ask(name) == [errno.ENOSPC, 0, path]
    assert PLAIN.run(name, "cat", *(f"/sys{path}/{file}" for file in ("vendor", "device", "class"))
                     ).stdout.split() == ["0x15b3", "0x2100", "0x080100"]
    assert ask(DGX1) == [errno.ENODEV, errno.ENODEV, ""]
    assert ask(name, NODESIM_MLX5="refuses") == [errno.EOPNOTSUPP, errno.EOPNOTSUPP, ""]
    assert ask(name, NODESIM_MLX5="lacks") is None


GPU0 = "0000:21:00.0"


@pytest.mark.parametrize("keys, variables, complaint", [
    ({"expect": {GPU0: ["mlx5_0"]}}, {}, "not one of ['mlx5_0']"),
    ({"own": 3}, {}, "not 3 of"),
    ({"expect_other_stacks": {GPU0: ["mlx5_0"]}}, {}, f"env gives {GPU0}"),
    ({"expect_gbps": {"mlx5_0": 26}}, {}, "mlx5_0 reports [25.0] Gb/s, not 26"),
    ({"warns": True}, {}, "the plugin gives no warning"),
    ({}, {"exclude": "no_such_nic"}, "the plugin warns"),
    ({}, {"limit": 1}, "LIST CHANGED"),
], ids=["expect", "own", "other-stacks", "gbps", "warns", "silent", "whole"])
def test_score_fails_on_an_unmet_expectation(derive, keys, variables, complaint):
    node = derive("dell-r7525-cloudlab", lambda node: node.update(keys))
    done = subprocess.run([TEST / "nodesim/score", node], capture_output=True, text=True,
                          env=PLAIN.environment(PATH="/usr/bin:/bin", **variables))
    assert done.returncode == 1 and complaint in done.stdout, done
