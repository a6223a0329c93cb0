"""libnicaff, through a program that is built with pkg-config alone."""
import re

import pytest

from harness import PLAIN, SETTINGS, TSAN, load_node
from machines import (A100, BONDS, DGX1, DGX1_NICS, FLAT_VM, GPU7, GPU7_RANKING, H100, H100_NICS,
                      with_nics, with_virtual_functions, without)
from probe import EINVAL, ENODATA, ENODEV, GIGA, firsts, lists, program, use_library


def test_a_ranking_has_each_nics_place_speed_and_reason_and_outlives_its_context(build):
    [ranking] = use_library(build, DGX1, f"rank-and-close {GPU7}")
    assert ranking.rows[:2] == [
        ("mlx5_3", "0000:8b:00.0", "1", "1", "1", "switch",
         "the best; under a shared PCIe switch, 2 steps up", 100 * GIGA),
        ("mlx5_2", "0000:84:00.0", "1", "1", "0", "bridge",
         "farther than the first; same host bridge", 100 * GIGA)]
    assert [row.distance for row in ranking.rows[2:]] == ["machine"] * 2


def test_a_numa_node_is_nearer_than_its_package():
    [ranking] = use_library(PLAIN, A100, "rank cpu", cpus="48")
    assert [row.distance for row in ranking.rows[:6]] == ["numa"] * 2 + ["package"] * 2 + [
        "machine"] * 2


def test_no_target_means_the_variable_and_then_the_local_rank():
    answers = use_library(PLAIN, H100, "rank", f"env {SETTINGS['device']}=gpu:5", "open", "rank",
                          "rank gpu:1", LOCAL_RANK=3)
    assert firsts(answers) == [H100_NICS[gpu] for gpu in (3, 5, 1)]


def test_each_failure_has_its_code_and_one_warning(build, derive):
    garbled, absent, _, unknown_policy = use_library(
        build, DGX1, "rank gpu", "rank gpu:8", f"set {SETTINGS['policy']} nearest", "rank")
    [no_nic] = use_library(build, derive(DGX1, without("nic")), "rank")
    for answer, code, cause in [(garbled, EINVAL, "not a device"), (absent, ENODEV, "range"),
                                (unknown_policy, EINVAL, "nearest"),
                                (no_nic, ENODATA, "no RDMA device")]:
        assert (answer.ret, answer.rows) == (code, []) and cause in answer.warning


def test_null_arguments_are_refused(build):
    assert [answer.ret for answer in use_library(build, DGX1, "pass-nulls")] == [EINVAL] * 12


def test_warnings_go_to_the_callers_function_on_any_rank_or_nowhere(build):
    logged, dropped = use_library(build, DGX1, "set-log mine", "rank", "set-log", "rank gpu:8",
                                  exclude="mlx5_9", LOCAL_RANK=1)
    assert re.match('mine: .*"mlx5_9"', logged.warning)
    assert (dropped.ret, dropped.warnings) == (ENODEV, [])


def test_a_setting_overrules_the_environment_in_its_own_context_alone(build):
    _, _, first, second, _, cleared, unknown = use_library(
        build, DGX1, f"set {SETTINGS['exclude']} mlx5_3", f"set {SETTINGS['speed']} 50", "use 1",
        "open", "use 0", "rank gpu:7", "use 1", "rank gpu:7", "use 0",
        f"set {SETTINGS['exclude']}", "rank gpu:7", "set FI_PROVIDER verbs", exclude="mlx5_2")
    assert (first.first, first.gbps["mlx5_0"]) == ("mlx5_2", 50)
    assert (second.nics()[-1], second.gbps["mlx5_0"]) == ("mlx5_2", 100)
    assert cleared.nics() == GPU7_RANKING
    assert unknown.ret == EINVAL


def test_a_policy_map_or_topology_may_be_set_after_a_first_ranking(build, tmp_path):
    (tmp_path / "one").write_text("gpu:0 mlx5_ib5")
    (tmp_path / "two").write_text("gpu:0 mlx5_ib6")
    (tmp_path / "xml").write_text('<system><cpu numaid="0"><pci busid="ffff:ff:01.0"><pci '
                                  'busid="0001:00:00.0"/><pci busid="0104:00:00.0"/></pci></cpu>'
                                  '</system>')
    changes = [("topology", tmp_path / "xml"), ("topology", ""), ("config", tmp_path / "one"),
               ("policy", "manual"), ("config", tmp_path / "two")]
    answers = use_library(build, FLAT_VM, "rank", *(
        step for key, value in changes for step in (f"set {SETTINGS[key]} {value}", "rank")))
    assert firsts(answers[::2]) == [f"mlx5_ib{number}" for number in (0, 3, 0, 0, 5, 6)]
    assert answers[-1].rows[0].distance == "machine"


def test_a_context_reads_nothing_until_asked_and_then_only_once(tmp_path):
    def files(*steps):
        log = tmp_path / "strace"
        PLAIN.run(DGX1, "strace", "-o", log, "-e", "trace=%file", program(PLAIN, "library"), *steps)
        return re.findall(r'"(/(?:sys|proc|dev)/.*?)"', log.read_text())

    assert files("open", f"set {SETTINGS['policy']} auto", "set-log", "rescan") == files()
    assert files("open", "rank gpu:0", "rank cpu", "speed ib0") == files("open", "rank gpu:0")
    assert len(files()) < len(files("open", "speed ib0")) < len(files("open", "rank gpu:0"))


def test_threads_may_share_a_context_or_each_have_one():
    assert firsts(use_library(TSAN, H100, "rank-in-threads")[:8]) == H100_NICS


def test_the_true_speed_is_found_by_any_name_and_follows_a_rescan(build):
    expected = load_node(BONDS)["expect_gbps"]
    names = [*expected, "bond0", "0000:24:00.0", "MLX5_7:1"]
    *speeds, absent, stale, fresh, unknown = use_library(
        build, BONDS, *(f"speed {name}" for name in names), "speed mlx5_",
        "sh echo 400000 > /sys/class/net/bond0/speed; rm /sys/class/infiniband/mlx5_7/ports/1/rate",
        "speed bond0", "rescan", "speed bond0", "speed mlx5_7", writable=True)
    assert [answer.rows[0].speed / GIGA for answer in (*speeds, stale, fresh)] == [
        *expected.values(), 800, 400, 800, 800, 400]
    assert (absent.ret, unknown.ret) == (ENODEV, ENODATA)


def test_a_stock_list_is_reordered_as_the_plugin_would(build, libfabric):
    stock, failed, reordered = use_library(build, DGX1, "list", "reorder gpu:8", "reorder gpu:7",
                                           LD_LIBRARY_PATH=libfabric)
    assert stock.nics() == DGX1_NICS
    assert (failed.ret, failed.rows) == (ENODEV, stock.rows)
    assert reordered.is_reordering_of(stock)
    [by_plugin] = lists(PLAIN, DGX1, [{"policy": "auto", "device": "gpu:7"}],
                        LD_LIBRARY_PATH=libfabric)
    for provider in ("verbs", "verbs;ofi_rxm", "verbs;ofi_rxd"):
        assert reordered.nics(provider) == by_plugin.nics(provider)


def test_other_providers_entries_are_known_by_device_domain_or_address(build):
    empty, reordered = use_library(
        build, DGX1, "reorder gpu:7", "entry domain=eth0 bare=1", "entry domain=a name=mlx5_0",
        "entry domain=mlx5_2-rdm bare=1", "entry domain=b pci=0000:8b:00.0", "entry domain=lo",
        "reorder gpu:7")
    assert (empty.ret, empty.rows) == (0, [])
    assert reordered.domains == ["b", "mlx5_2-rdm", "a", "eth0", "lo"]


@pytest.fixture
def without_rdma(derive):
    """A DGX-1 whose NICs are plain PCI devices, and the steps that list them."""
    def edit(node):
        for device in node["devices"][8:]:
            device["kind"] = "other"

    return derive(DGX1, edit), [
        f"entry domain=cxi{d['name'][-1]} name=cxi pci={d['path'][-1]} gbps=200"
        for d in load_node(DGX1)["devices"][8:]]


def test_pci_nics_that_are_no_rdma_devices_are_ranked_and_spread(build, without_rdma):
    node, entries = without_rdma
    near, rails, *ranks = use_library(
        build, node, *entries, *entries, "reorder gpu:7", "rails 8 gpu:7",
        *(step for rank in range(4) for step in (f"env LOCAL_RANK={rank}", "open", "rails 1 cpu")))
    assert near.domains[::2] == rails.domains == ["cxi3", "cxi2", "cxi1", "cxi0"]
    assert len({answer.domains[0] for answer in ranks}) == 4


def test_another_providers_nic_that_is_down_is_no_rail(without_rdma):
    node, entries = without_rdma
    [rails] = use_library(PLAIN, node, *entries[:3], f"{entries[3]} down=1", "rails 8 gpu:7")
    assert rails.domains == ["cxi2", "cxi1", "cxi0"]


def test_another_providers_nic_is_excluded_by_name_without_a_warning(without_rdma):
    node, entries = without_rdma
    named = [entry.replace("name=cxi", f"name={entry.split()[1][-4:]}") for entry in entries]
    [answer] = use_library(PLAIN, node, *named, "reorder gpu:7", exclude="cxi3")
    assert (answer.first, answer.domains[-1]) == ("cxi2", "cxi3")


def test_rails_are_the_best_nics_once_each_and_leave_the_list(build, libfabric):
    stock, none, two, every, after = use_library(
        build, DGX1, "list", "rails 0 gpu:7", "rails 2 gpu:7", "rails 32 gpu:7", "show",
        LD_LIBRARY_PATH=libfabric)
    assert (none.ret, two.ret, every.ret) == (0, 2, 4)
    assert every.nics() == GPU7_RANKING and two.rows == every.rows[:2]
    assert len({(row.provider, row.kind) for row in every.rows}) == 1
    assert after == stock


def test_a_rail_must_agree_with_the_first_in_every_attribute(build):
    differences = ["caps=1", "mode=1", "format=1", "type=1", "protocol=1", "version=1",
                   "provider=another", "fabric=another", "gbps=1"]
    answers = use_library(build, DGX1, *(step for difference in differences for step in (
        "clear", f"entry name=mlx5_2 {difference}", "entry name=mlx5_3", "rails 2 gpu:7")))
    assert [answer.nics() for answer in answers] == [["mlx5_3"]] * 8 + [["mlx5_3", "mlx5_2"]]


def test_virtual_functions_of_a_port_are_one_rail_and_two_ports_are_two(derive):
    _, functions = use_library(PLAIN, derive(DGX1, with_virtual_functions), "list",
                               "rails 32 gpu:7")
    assert [nic[:6] for nic in functions.nics()] == GPU7_RANKING
    _, ports = use_library(PLAIN, "asus-esc8000a-e12", "list", "rails 2 gpu:3")
    assert sorted(ports.nics()) == ["mlx5_2", "mlx5_3"]


def test_rails_leave_out_excluded_nics_and_other_subnets(derive):
    node = derive(DGX1, with_nics(mlx5_0={"subnet": "fec0000000000001"}))
    _, rails = use_library(PLAIN, node, "list", "rails 32 gpu:7", exclude="mlx5_2")
    assert rails.nics() == ["mlx5_3", "mlx5_1"]
