"""The plugin as libfabric's callers see it, on each version of libfabric."""
import re

import pytest

from harness import NO_HWLOC, PLAIN, SETTINGS, libfabric_file, libfabric_version
from machines import (AUTO, BONDS, DGX1, EACH_GPU, GPU7_RANKING, H100, H100_NICS, with_driver,
                      without)
from probe import GIGA, STOCK, answers_of, call, firsts, in_child, lists, program, stock_list

LAYERS = ["verbs", "verbs;ofi_rxm", "verbs;ofi_rxd"]


def fi_info(node, *options, **variables):
    done = PLAIN.run(node, "fi_info", *options, **variables)
    return done.returncode, done.stdout, done.stderr


def test_none_differs_from_stock_in_speed_alone(libfabric):
    def lines(**variables):
        _, out, err = fi_info(BONDS, "-p", "verbs", "-v", LD_LIBRARY_PATH=libfabric, **variables)
        return (out + err).splitlines()

    stock, ours = lines(**STOCK), lines(policy="none", device="gpu:1")
    assert len(stock) == len(ours)
    assert {line.split()[0] for line, other in zip(ours, stock) if line != other} == {"speed:"}


@pytest.mark.parametrize("settings", [{"policy": "auto", "device": "gpu:rank", "limit": 1},
                                      {"policy": "nearest", "speed": "fast"}], ids=["good", "bad"])
def test_without_an_rdma_device_nothing_changes_or_is_printed(derive, libfabric, settings):
    node = derive(DGX1, without("nic"))
    for options in (["-p", "verbs"], ["-p", "shm"]):
        common = {"status": None, "LD_LIBRARY_PATH": libfabric}
        assert (fi_info(node, *options, **common, **settings)
                == fi_info(node, *options, **common, **STOCK))


def test_an_entry_opens_a_fabric_and_serves_as_hints(build, libfabric):
    steps = [f"{step} {layer}" for layer in LAYERS for step in ("open-fabric", "use-as-hints")]
    _, *answers = call(build, DGX1, "list", *steps, LD_LIBRARY_PATH=libfabric, **AUTO)
    assert [answer.ret for answer in answers] == [0] * 6
    assert [found.nics(layer) for layer, found in zip(LAYERS, answers[1::2])] == [["mlx5_3"]] * 3


def test_off_leaves_even_the_speeds_and_defines_no_other_setting(libfabric):
    settings = {"policy": "Off", "device": "gpu:1", "limit": 1, "speed": 5,
                "LD_LIBRARY_PATH": libfabric}
    assert call(PLAIN, BONDS, "list", **settings) == [
        stock_list(PLAIN, BONDS, LD_LIBRARY_PATH=libfabric)]
    assert SETTINGS["limit"] not in fi_info(BONDS, "-e", **settings)[1]


def test_a_changed_bond_speed_shows_after_a_rescan(build, libfabric):
    answers = call(build, BONDS, "list", "sh echo 400000 > /sys/class/net/bond0/speed", "list",
                   "list rescan", "list", writable=True, LD_LIBRARY_PATH=libfabric)
    assert [answer.gbps["mlx5_bond_0"] for answer in answers] == [800, 800, 400, 400]


def test_a_caller_that_sees_hidden_providers_gets_each_entry_once(libfabric):
    hidden, ordinary = call(PLAIN, DGX1, "list hidden", "list", LD_LIBRARY_PATH=libfabric, **AUTO)
    assert hidden.is_reordering_of(ordinary)
    assert ordinary.first == "mlx5_3"


def test_a_wildcard_listener_stays_first_and_outlives_a_limit(build, libfabric):
    [stock] = call(PLAIN, DGX1, "list listener", LD_LIBRARY_PATH=libfabric, **STOCK)
    whole, limited = call(build, DGX1, "start", "fork", "list listener", "exit",
                          f"env {SETTINGS['limit']}=1", "list listener",
                          LD_LIBRARY_PATH=libfabric, **AUTO)
    assert whole.rows[0] == limited.rows[0] == stock.rows[0]
    assert whole.is_reordering_of(stock)
    assert (whole.nics(), limited.nics()) == (["", *GPU7_RANKING], ["", "mlx5_3"])


def test_libfabric_conf_can_give_the_settings(libfabric, tmp_path):
    if libfabric_version(libfabric) < (2, 0):
        pytest.skip("libfabric.conf came with libfabric 2.0")
    library = libfabric_file(libfabric).read_bytes()
    conf = re.search(rb"\0(/[^\0]*)/libfabric\.conf\0", library)[1].decode()
    (tmp_path / "libfabric.conf").write_text("".join(
        f"{SETTINGS[key]}={value}\n" for key, value in {**AUTO, "limit": 2, "speed": 7}.items()))

    # The simulator's mounts are private, so the real folder stays as it is.
    done = PLAIN.run(DGX1, "sh", "-ec", 'mount --bind "$1" "$2"; LD_LIBRARY_PATH=$3 "$4" list',
                     "sh", tmp_path, conf, libfabric or "", program(PLAIN, "caller"))
    [answer] = answers_of(done)
    assert answer.first == "mlx5_3"
    assert answer.gbps == {"mlx5_3": 7, "mlx5_2": 7}


def test_fi_info_lists_every_variable_with_its_help(libfabric):
    listed = dict(re.findall(r"^# (FI_\w+): String\n# verbs: (\S.*)",
                             fi_info(DGX1, "-e", LD_LIBRARY_PATH=libfabric)[1], re.M))
    assert set(listed) >= set(SETTINGS.values()) - {SETTINGS["site"]}


def test_the_info_log_shows_the_ranking_its_reasons_and_each_speeds_source(libfabric):
    log = fi_info(BONDS, "-p", "verbs", policy="auto", device="gpu:1", exclude="mlx5_8",
                  speed="mlx5_7=400", FI_LOG_LEVEL="info", LD_LIBRARY_PATH=libfabric)[2]
    lines = re.findall("nicaff: (.*)", log)
    assert len(lines) == len(set(lines))
    assert set(lines) >= {
        "mlx5_bond_0: 800 Gb/s, from the bond's speed",
        "mlx5_5: 100 Gb/s, from the port's rate, as its bond spans other RDMA devices",
        "mlx5_7: 400 Gb/s, from FI_VERBS_NIC_SPEED",
        "auto ranking for 0000:23:00.0:",
        "1. mlx5_bond_1: the best; under a shared PCIe switch, 2 steps up",
        "9. mlx5_8: excluded by FI_VERBS_NIC_AFFINITY_EXCLUDE"}


def test_the_speed_override_beats_the_bond_for_all_nics_or_some(build):
    every, some, both = lists(build, BONDS, [
        {"speed": "2.5"}, {"speed": "mlx5_bond_0=1600,bond1=50"}, {"speed": "10,mlx5_7=20"}])
    assert {row.speed for row in every.rows} == {2.5 * GIGA}
    assert [some.gbps[f"mlx5_bond_{n}"] for n in range(3)] == [1600, 50, 200]
    assert (both.gbps["mlx5_7"], both.gbps["mlx5_8"]) == (20, 10)


@pytest.fixture
def opened(derive, tmp_path):
    """The files that a process on the DGX H100 tries to open for its fi_getinfo() calls."""
    def trace(calls, **variables):
        log = tmp_path / "strace"
        PLAIN.run(derive(H100, with_driver()), "strace", "-o", log, "-e", "trace=/^open",
                  program(PLAIN, "caller"), *["list"] * calls, **variables)
        return re.findall(r'^open.*?"(.*?)"', log.read_text(), re.M)
    return trace


@pytest.mark.parametrize("device", ["0000:1b:00.0", "gpu:rank", "cpu"])
def test_auto_opens_at_most_a_thousand_more_files_and_only_once(opened, device):
    first, third = (len(opened(calls, policy="auto", device=device)) - len(opened(calls, **STOCK))
                    for calls in (1, 3))
    assert 100 < first <= 1000
    assert third == first


def test_the_tree_from_sysfs_costs_at_most_300_files(opened):
    ours = opened(1, policy="auto", device="gpu:rank", tree="sysfs")
    assert 100 < len(ours) - len(opened(1, **STOCK)) <= 300


def test_only_auto_with_hwlocs_tree_loads_hwloc(tmp_path):
    (tmp_path / "map").write_text("gpu:7 mlx5_3")
    cases = [{"policy": "none"}, {"policy": "manual"}, {"policy": "manual", "verbose": 1},
             {"tree": "sysfs"}, {"tree": "hwloc"}, {}]
    steps = [step for case in cases for step in in_child(case, "list", "is-loaded libhwloc")]
    answers = call(PLAIN, DGX1, "start", *steps, config=tmp_path / "map", **AUTO)
    assert [answer.nics()[0] for answer in answers[::2]] == ["mlx5_0"] + ["mlx5_3"] * 5
    assert [answer.ret for answer in answers[1::2]] == [0, 0, 0, 0, 1, 1]


def test_none_loads_no_topology(opened):
    def topology(files):
        return [file for file in files if re.search("/hwloc|/config$|/numa_node$|/cpulist$", file)]

    assert topology(opened(1, policy="auto", device="gpu:rank"))
    assert topology(opened(1, device="gpu:rank")) == topology(opened(1, **STOCK))


def test_without_hwloc_auto_gives_the_same_lists():
    answers = lists(NO_HWLOC, H100, EACH_GPU, policy="auto")
    assert firsts(answers) == H100_NICS and answers == lists(PLAIN, H100, EACH_GPU, policy="auto")
