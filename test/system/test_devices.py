"""NICs that are not one PCI function each, and ports that should not be chosen."""
import json

import pytest

from harness import PLAIN, device_of
from machines import AUTO, DGX1, EACH_GPU, GPU7, GPU7_RANKING, with_nics, with_virtual_functions
from probe import firsts, lists, rankings, stock_list


def test_a_virtual_function_is_as_near_as_its_parent(build, derive):
    def edit(node):
        with_virtual_functions(node)
        node["devices"] = [d for d in node["devices"] if d["kind"] == "gpu" or "physfn" in d]

    assert firsts(lists(build, derive(DGX1, edit), EACH_GPU, policy="auto")) == [
        f"mlx5_{nic}v{function}" for nic in range(4) for function in (1, 2)]


def test_unbound_ranks_take_every_wire_before_a_second_function_of_one(derive):
    answers = lists(PLAIN, derive(DGX1, with_virtual_functions),
                    [{"LOCAL_RANK": rank} for rank in range(4)], policy="auto", device="cpu")
    assert {nic[:6] for nic in firsts(answers)} == set(GPU7_RANKING)


def test_a_scalable_function_takes_its_ancestors_place(build, derive):
    node = derive(DGX1, with_nics(**dict.fromkeys(GPU7_RANKING, {"sf": True})))
    [answer] = lists(build, node, [AUTO])
    assert (answer.nics(), answer.warnings) == (GPU7_RANKING, [])


def test_soft_roce_takes_its_interfaces_place(build, derive):
    node = derive(DGX1, with_nics(**dict.fromkeys(GPU7_RANKING,
                                                  {"soft": True, "link": "Ethernet"})))
    [answer] = lists(build, node, [AUTO])
    assert (answer.nics(), answer.warnings) == (GPU7_RANKING, [])


def test_soft_roce_on_a_bond_has_its_speed_and_its_members_place(build, derive):
    def edit(node):
        with_nics(**dict.fromkeys(GPU7_RANKING, {"link": "Ethernet"}))(node)
        device_of(node, "mlx5_3")["soft"] = True
        node["bonds"] = [{"rdma": "mlx5_3", "netdev": "bond0", "mode": "802.3ad", "members": [
            {"netdev": "eth0", "gbps": 100}, {"netdev": "eth1", "gbps": 100}]}]

    [answer] = lists(build, derive(DGX1, edit), [AUTO])
    assert (answer.first, answer.gbps["mlx5_3"]) == ("mlx5_3", 200)


def test_dead_withheld_and_slow_nics_rank_last(build, derive):
    node = derive(DGX1, with_nics(mlx5_3={"up": False}, mlx5_2={"accessible": False},
                                  mlx5_0={"pcie": "2.5x4"}))
    [ranking] = rankings(build, node, [{"device": GPU7}])
    assert [(row.nic, row.usable) for row in ranking.rows] == [
        ("mlx5_1", "1"), ("mlx5_0", "1"), ("mlx5_3", "0"), ("mlx5_2", "0")]
    for row, reason in zip(ranking.rows[1:], ["its PCIe link carries only 8 Gb/s", "port is down",
                                              "may not open it"]):
        assert reason in row.reason


def test_a_containers_gpus_are_spread_over_the_nics_that_it_was_given(derive):
    withheld = {"accessible": False}
    node = derive(DGX1, with_nics(mlx5_0=withheld, mlx5_1=withheld))
    nics = firsts(lists(PLAIN, node, EACH_GPU, policy="auto"))
    assert nics.count("mlx5_2") == nics.count("mlx5_3") == 4


def test_a_device_that_hwloc_omits_is_placed_by_its_numa_node(build, derive):
    def edit(node):
        device_of(node, "mlx5_3")["path"] = ["10001:80:05.0", "10001:81:00.0"]
        device_of(node, "mlx5_2")["up"] = False

    [answer] = lists(build, derive(DGX1, edit), [AUTO], network=",".join(GPU7_RANKING))
    assert answer.first == "mlx5_3"


def test_odd_names_lose_nothing(build, derive):
    names = ["a b", "x-dgram", "%s%n", "n" * 50]
    node = derive(DGX1, with_nics(**{old: {"name": new} for old, new in zip(GPU7_RANKING, names)}))
    [answer] = lists(build, node, [AUTO])
    assert answer.nics()[:2] == names[:2] and set(answer.nics()) == set(names)
    assert answer.is_reordering_of(stock_list(PLAIN, node))


@pytest.mark.parametrize("address, vendor, device", [
    ("0000:00:02.0", "0x8086", "0x4680"), ("0000:01:03.0", "0x1002", "0x515e")])
def test_a_console_chip_is_no_gpu(derive, address, vendor, device):
    def edit(node):
        node["devices"] = [{"kind": "other", "vendor": "bmc", "numa": 0, "path": [address]},
                           device_of(node, "mlx5_3")]

    script = (f"cd /sys/bus/pci/devices/{address}; echo {vendor} > vendor; echo {device} > device;"
              "fi_affinity --json")
    done = PLAIN.run(derive(DGX1, edit), "sh", "-ec", script, writable=True)
    assert json.loads(done.stdout)["gpus"] == []


def test_a_device_without_a_uverbs_file_is_never_chosen(derive):
    node = derive(DGX1, with_nics(mlx5_3={"accessible": True}))
    done = PLAIN.run(node, "sh", "-ec", "rm /sys/class/infiniband_verbs/uverbs3; "
                     f"fi_affinity exec --device {GPU7} printenv EP_NIC_NAME", writable=True)
    assert done.stdout == "mlx5_2\n"


def test_the_gid_tables_of_withheld_nics_are_not_read(derive):
    """In a pod, where a GID table is the only way to a NIC's interface."""
    node = derive(DGX1, with_nics(mlx5_0={"link": "Ethernet", "accessible": False},
                                  mlx5_1={"link": "Ethernet"}))
    opened = PLAIN.run(node, "sh", "-ec", "rm -r /sys/class/infiniband/*/device/net; "
                       "strace -e trace=/^open fi_info -p verbs", writable=True, **AUTO).stderr
    assert "mlx5_1/ports/1/gid_attrs" in opened and "mlx5_0/ports/1/gid_attrs" not in opened
