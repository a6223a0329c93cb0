"""A sysfs that is broken, or that changes between calls."""
import pytest

from harness import ASAN, PLAIN, device_of, libfabric_version
from machines import AUTO, BONDS, DGX1, GPU7_RANKING, with_driver
from probe import call, in_child, stock_list, use_library

RDMA, NET, PCI = "/sys/class/infiniband/*", "/sys/class/net/*", "/sys/bus/pci/devices/*"
SYSTEM = "/sys/devices/system"
KFD = "/sys/devices/virtual/kfd/kfd/topology/nodes"

# By the GPUs' vendor.
FILES = {
    "nvidia": [
        f"{RDMA}/ports", f"{RDMA}/ports/1/state", f"{RDMA}/ports/1/rate",
        f"{RDMA}/ports/1/link_layer", f"{RDMA}/ports/1/gid_attrs/ndevs/*", f"{RDMA}/device",
        "/sys/class/infiniband_verbs/*/ibdev", f"{NET}/speed", f"{NET}/bonding/slaves",
        f"{NET}/bonding_slave/mii_status", f"{PCI}/class", f"{PCI}/vendor", f"{PCI}/numa_node",
        f"{PCI}/config", f"{PCI}/current_link_speed", f"{PCI}/current_link_width",
        f"{SYSTEM}/node/node*/cpulist", f"{SYSTEM}/cpu/cpu*/topology/physical_package_id",
        "/proc/driver/nvidia/gpus/*/information", "/sys/class/infiniband", "/sys/class/net",
        "/sys/bus/pci/devices"],
    "amd": [KFD, f"{KFD}/*/properties"],
    "intel": [f"{PCI}/drm"],
    "habana": ["/sys/class/accel", f"{PCI}/module_id", f"{PCI}/pci_addr"],
}
NONSENSE = {"garbage": b"\xff%n../ -1:" * 1000, "huge": b"9" * 30 + b"\n", "minus-one": b"-1\n"}


@pytest.fixture
def stand_ins(tmp_path):
    """Paths for files that are missing, empty, unreadable even to root, and nonsense."""
    for name, data in NONSENSE.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "folder").mkdir()
    return [tmp_path / "missing", "/dev/null", tmp_path / "folder",
            *(tmp_path / name for name in NONSENSE)]


@pytest.mark.parametrize("vendor, pattern", [(vendor, pattern) for vendor in FILES
                                             for pattern in FILES[vendor]])
def test_broken_files_lose_no_entry_and_invent_no_speed(derive, stand_ins, vendor, pattern):
    def edit(node):
        with_driver(vendor)(node)
        device_of(node, "mlx5_8")["accessible"] = True

    steps = [step for path in stand_ins
             for step in (f"spoil {pattern} {path}", *in_child({}, "list"), "mend")]
    *answers, sound = call(ASAN, derive(BONDS, edit), "start", *steps, "list", writable=True,
                           policy="auto", device="gpu:rank", LOCAL_RANK=1)
    assert not sound.warnings
    for path, answer in zip(stand_ins, answers):
        assert answer.is_reordering_of(sound), path
        assert set(answer.gbps.values()) <= {0, 100, 200, 400, 800}, path
        assert sum(line.startswith("nicaff: ") for line in answer.warnings) <= 1, path


def test_each_source_of_speed_falls_back_to_the_next():
    stock = stock_list(PLAIN, BONDS).gbps
    unknown = [step for speed in (-1, 0, 65535, 4294967295)
               for step in (f"sh echo {speed} > /sys/class/net/bond0/speed", "list rescan")]
    *ports, verbs = call(PLAIN, BONDS, *unknown, f"sh rm {RDMA}/ports/1/rate", "list rescan",
                         writable=True)
    assert [answer.gbps["mlx5_bond_0"] for answer in ports] == [400] * 4
    for nic in ("mlx5_bond_0", "mlx5_5", "mlx5_7"):
        assert verbs.gbps[nic] == stock[nic]


@pytest.mark.parametrize("leave, come_back", [
    ("mv /sys/class/infiniband/mlx5_3 /sys/class", "mv /sys/class/mlx5_3 /sys/class/infiniband"),
    ("echo 1: DOWN > /sys/class/infiniband/mlx5_3/ports/1/state",
     "echo 4: ACTIVE > /sys/class/infiniband/mlx5_3/ports/1/state"),
], ids=["unplugged", "down"])
def test_a_nic_that_goes_away_between_calls_gives_way_at_a_rescan(build, libfabric, leave,
                                                                  come_back):
    answers = call(build, DGX1, "list", f"sh {leave}", "list", "list rescan", f"sh {come_back}",
                   "list rescan", writable=True, limit=1, LD_LIBRARY_PATH=libfabric, **AUTO)
    assert [(answer.nics(), answer.warnings) for answer in answers] == [
        ([nic], []) for nic in ("mlx5_3", "mlx5_3", "mlx5_2", "mlx5_3")]


def test_a_nic_that_is_plugged_in_later_is_placed_at_a_rescan(build, libfabric):
    if libfabric_version(libfabric) < (2, 2):
        pytest.skip("verbs finds new NICs from libfabric 2.2 on")
    links = ["/sys/class/infiniband/mlx5_3", "/sys/bus/pci/devices/0000:8b:00.0"]
    before, after = call(
        build, DGX1, *(f"sh mv {link} /sys/link{n}" for n, link in enumerate(links)), "list",
        *(f"sh mv /sys/link{n} {link}" for n, link in enumerate(links)), "list rescan",
        writable=True, LD_LIBRARY_PATH=libfabric, **AUTO)
    assert (before.nics(), after.nics()) == (GPU7_RANKING[1:], GPU7_RANKING)


def test_a_device_is_ranked_by_its_second_port_while_the_first_is_down():
    [ranking] = use_library(
        PLAIN, DGX1, "sh cd /sys/class/infiniband/mlx5_3/ports && cp -r 1 2 && "
        "echo 1: DOWN > 1/state && echo 200 Gb/sec > 2/rate", "rank gpu:7", writable=True)
    assert (ranking.first, ranking.rows[0].port, ranking.gbps["mlx5_3"]) == ("mlx5_3", "2", 200)


def test_in_switchdev_mode_a_representor_does_not_stand_in_for_the_uplink():
    [ranking] = use_library(
        PLAIN, DGX1, "sh cd /sys/class/infiniband/mlx5_3/ports && cp -r 1 2 && "
        "echo 1: DOWN > 1/state && cd /sys/class/net/ib3 && echo p0 > phys_port_name && "
        "echo 8c1f64 > phys_switch_id", "rank gpu:7", writable=True)
    last = ranking.rows[-1]
    assert (ranking.first, last.nic, last.reason) == ("mlx5_2", "mlx5_3", "its port is down")


def test_a_dangling_link_is_no_nic():
    [ranking] = use_library(PLAIN, DGX1, "sh ln -s /sys/gone /sys/class/infiniband/mlx5_9",
                            "rank gpu:7", writable=True)
    assert ranking.nics() == GPU7_RANKING


def test_a_masked_numa_folder_gets_a_warning():
    steps = [f"spoil {SYSTEM}/node/node*/cpulist /dev/null/none", *in_child({}, "list"), "mend",
             f"sh mount -t tmpfs none {SYSTEM}/node", "list"]
    for answer in call(PLAIN, DGX1, "start", *steps, writable=True, policy="auto", device="cpu"):
        assert f"{SYSTEM}/node is masked" in answer.warning and len(answer.nics()) == 4
