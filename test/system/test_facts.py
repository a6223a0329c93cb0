"""Facts that sysfs gives in a roundabout way, as captures and the plugin show them."""
import json
import re

import pytest

from harness import NODE_FILES, PLAIN, device_of, load_node
from machines import BONDS, DGX1, GPU7, with_driver, with_nics
from probe import in_child, lists, use_library

# Its interfaces become macvlans, which no link joins to their NICs.
IN_A_POD = """
    mkdir -p /sys/devices/virtual/net
    for name in $(ls /sys/class/net); do
        mv "$(readlink -f /sys/class/net/$name)" /sys/devices/virtual/net
        rm /sys/devices/virtual/net/$name/device
        ln -sf /sys/devices/virtual/net/$name /sys/class/net
    done
"""


def capture_of(node, script=""):
    return json.loads(PLAIN.run(node, "sh", "-ec", f"{script}\nfi_affinity capture -",
                                writable=bool(script)).stdout)


def nics_of(node, script=""):
    return {nic["name"]: nic for nic in capture_of(node, script)["nics"]}


@pytest.mark.parametrize("rate", [10, 40, 100, 400])
def test_an_800g_port_has_its_interfaces_speed(derive, rate):
    node = derive(NODE_FILES["800g-port-reads-10"], with_nics(mlx5_11={"port_gbps": rate}))
    [answer] = lists(PLAIN, node, [{}])
    assert answer.gbps["mlx5_11"] == 800


@pytest.mark.parametrize("slot", [16, 17, 254])
def test_a_pods_gid_table_is_read_until_an_interface_is_found(derive, slot):
    node = derive(NODE_FILES["pod-gid-slot-16"], with_nics(mlx5_1={"gid_index": slot}))
    assert [nic["address"] for nic in nics_of(node, IN_A_POD).values()] == ["ipv4", "ipv4"]


def test_a_virtual_functions_gid_table_is_not_read_to_its_end(derive):
    def edit(node):
        nic = device_of(node, "mlx5_1")
        nic.update(gid_index=254, physfn=nic["path"][-1], path=[*nic["path"][:-1], "0000:24:00.2"])

    opened = PLAIN.run(derive(NODE_FILES["pod-gid-slot-16"], edit), "sh", "-ec",
                       IN_A_POD + "strace -e trace=%file fi_affinity capture -",
                       writable=True).stderr
    assert opened.count("mlx5_1/ports/1/gid_attrs") == 16


def test_one_class_is_read_for_each_of_a_processors_own_devices(derive):
    def edit(node):
        node["devices"] += [{"kind": "other", "numa": 0, "path": [f"0000:7f:{slot:02x}.{function}"]}
                            for slot in range(4) for function in range(8)]
        # As in an APU, a GPU's own later function may be of such a class.
        gpu = device_of(node, GPU7)
        node["devices"].append({"kind": "other", "numa": 1,
                                "path": [*gpu["path"][:-1], GPU7[:-1] + "7"]})

    done = PLAIN.run(derive(DGX1, edit), "sh", "-ec", f"""
        cd /sys/bus/pci/devices
        for function in *:7f:* {GPU7[:-1]}7; do echo 0x088000 > $function/class; done
        strace -e trace=/^open fi_affinity capture -""", writable=True, tree="sysfs")
    assert len(re.findall(r":7f:....?/class", done.stderr)) == 4
    assert len(json.loads(done.stdout)["gpus"]) == 8


def test_every_active_port_is_known_but_no_representor(derive):
    both = {"second_port": True}
    node = derive(DGX1, with_nics(mlx5_0=both, mlx5_1={**both, "up": False}, mlx5_3=both))
    nics = nics_of(node, "echo 8c1f64 > /sys/class/net/ib3/phys_switch_id")
    assert [(nic["port"], nic["active_ports"]) for nic in nics.values()] == [
        (1, 0b11), (2, 0b10), (1, 0b01), (1, 0b01)]


def test_the_mtu_is_what_rdma_can_use_of_the_interfaces(derive):
    node = derive(DGX1, with_nics(mlx5_0={"link": "Ethernet", "mtu": 1500},
                                  mlx5_1={"link": "Ethernet", "mtu": 4100},
                                  mlx5_2={"link": "Ethernet", "mtu": 4100, "iwarp": True}))
    assert [(nic.get("mtu"), nic.get("iwarp")) for nic in nics_of(node).values()] == [
        (1024, None), (2048, None), (4096, True), (None, None)]


def test_a_nic_answers_any_arp_request_unless_a_sysctl_keeps_it_from_that(derive):
    node = derive(DGX1, with_nics(mlx5_0={"sysctl": {"arp_ignore": 0}},
                                  mlx5_1={"sysctl": {"arp_ignore": 0, "arp_filter": 1}},
                                  mlx5_2={"sysctl": {"arp_ignore": 2}}))
    assert [name for name, nic in nics_of(node).items() if nic.get("answers_any_arp")] == ["mlx5_0"]
    everywhere = derive(node, lambda node: node.update(sysctl_all={"arp_ignore": 1}))
    assert not any(nic.get("answers_any_arp") for nic in nics_of(everywhere).values())


def test_a_cards_own_link_is_not_limited_by_its_slot():
    nic = nics_of(DGX1, "echo 4 > /sys/class/infiniband/mlx5_0/device/../max_link_width")["mlx5_0"]
    assert (nic["card_pcie"], nic["max_pcie"]) == ("8x16", "8x4")


def test_a_gpu_on_the_cpus_chip_has_no_link():
    [gpu] = capture_of(NODE_FILES["spark-placeholder-gpu-link"])["gpus"]
    assert (gpu["pcie"], gpu["max_pcie"]) == (None, None)


def test_a_vlan_on_a_bond_is_the_nics():
    [bond] = [bond for bond in load_node(BONDS)["bonds"] if "vlan" in bond]
    nic = nics_of(BONDS)[bond["rdma"]]
    assert bond["vlan"] in nic["interfaces"] and nic["source_interface"] == bond["vlan"]


@pytest.mark.parametrize("vendor", ["nvidia", "amd", "intel", "habana"])
def test_a_numbering_without_the_drivers_files_is_only_assumed(derive, vendor):
    def numbering(node):
        done = PLAIN.run(node, "fi_affinity", "capture", "-", CUDA_DEVICE_ORDER="PCI_BUS_ID")
        return json.loads(done.stdout)["process"]["numbering"]

    node = derive(DGX1, with_driver(vendor))
    assert numbering(node) == "sure"
    assert numbering(derive(node, lambda node: node.update(gpu_driver=False))) == "assumed"


def test_a_rank_on_a_mig_instance_that_no_gpu_matches_is_warned():
    def case(rank, visible):
        return {"LOCAL_RANK": rank, "CUDA_VISIBLE_DEVICES": visible}

    answers = lists(PLAIN, NODE_FILES["mig-four-instances-two-gpus"],
                    [case(0, "0,1,2,3"), case(1, "0,1,2,3"), case(3, "0,1"), case(2, "0,1,2,3")],
                    policy="auto", device="gpu:rank")
    assert [answer.first for answer in answers[:3]] == ["mlx5_0", "mlx5_1", "mlx5_1"]
    assert "MIG" in answers[3].warning


def test_without_the_device_files_no_nic_is_usable(derive):
    node = derive(DGX1, with_nics(mlx5_0={"accessible": True}))
    steps = ["rank gpu:0"]
    before, after = use_library(PLAIN, node, *in_child({}, *steps), "sh rm -r /dev/infiniband",
                                *steps, writable=True)
    assert {row.usable for row in before.rows} == {"1"}
    assert "1" not in {row.usable for row in after.rows}
