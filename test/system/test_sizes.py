"""Machines that are larger than a buffer might be: the right answer, or the limit."""
import json

from harness import ASAN, PLAIN, device_of
from machines import AUTO, BONDS, DGX1, GPU7, GPU7_RANKING, with_nics
from probe import call, in_child, lists, program

CPULIST = "/sys/devices/system/node/node1/cpulist"


def test_a_pci_tree_of_34_levels_gets_a_message_with_the_limit(derive):
    def edit(node):
        bridges = [f"0001:{bus:02x}:00.0" for bus in range(34)]
        device_of(node, GPU7)["path"] = [*bridges, "0001:22:00.0"]
        device_of(node, "mlx5_3")["path"] = [*bridges, "0001:22:01.0"]

    for answer in lists(ASAN, derive(DGX1, edit), [{"tree": "hwloc"}, {"tree": "sysfs"}],
                        policy="auto", device="0001:22:00.0"):
        assert answer.nics()[0] == "mlx5_3" and "limit of 32 levels" in answer.warning


def test_a_bond_has_its_17th_member_and_a_nic_all_its_interfaces(derive):
    members = [f"port{number}" for number in range(17)]

    def edit(node):
        node["bonds"][0]["members"] = [{"netdev": name, "gbps": 25, "up": name != members[-1]}
                                       for name in members]

    shown = ASAN.run(derive(BONDS, edit), "fi_affinity", "--json", "--exclude", members[-1])
    [nic] = [nic for nic in json.loads(shown.stdout)["nics"] if nic["name"] == "mlx5_bond_0"]
    assert [member["up"] for member in nic["bond"]["members"]] == [True] * 16 + [False]
    assert set(nic["interfaces"]) == {"bond0", *members}
    assert (nic["gbps"], nic["state"], shown.stderr) == (400, "excluded", "")


def test_a_long_cpu_list_is_read_to_its_end_and_cpu_8192_gets_a_message(tmp_path):
    (tmp_path / "long").write_text(",".join(map(str, [*range(1000, 4000, 2), 79])))
    (tmp_path / "high").write_text("20-39,8192")
    long, high = call(ASAN, DGX1, "start", *(
        step for name in ("long", "high")
        for step in (f"spoil {CPULIST} {tmp_path / name}", *in_child({}, "list"), "mend")),
        writable=True, cpus="79", policy="auto", device="cpu")
    assert set(long.nics()[:2]) == {"mlx5_2", "mlx5_3"} and not long.warnings
    assert "limit of 8192 CPUs" in high.warning


def test_empty_gid_slots_cost_nothing(derive, tmp_path):
    """The NICs' interfaces are in another network namespace."""
    def file_calls(slots, **settings):
        roce = {"link": "Ethernet", "gid_index": slots - 1}
        PLAIN.run(derive(DGX1, with_nics(**dict.fromkeys(GPU7_RANKING, roce))), "sh", "-ec",
                  "rm -r /sys/class/net/* /sys/class/infiniband/*/device/net; "
                  'strace -o "$0" -e trace=%file "$1" list', tmp_path / "log",
                  program(PLAIN, "caller"), writable=True, **settings)
        return (tmp_path / "log").read_text().count("gid_attrs")

    assert file_calls(256) == 0
    assert file_calls(256, **AUTO) == file_calls(64, **AUTO) > 0


def test_a_capture_of_1026_nics_is_read_back(tmp_path):
    script = """
        python3 -c 'import os; [os.symlink("mlx5_0", f"/sys/class/infiniband/copy{n}")
                                for n in range(1022)]'
        fi_affinity capture "$0"
        fi_affinity --json --from "$0"
    """
    shown = PLAIN.run(DGX1, "sh", "-ec", script, tmp_path / "node", writable=True)
    assert len(json.loads(shown.stdout)["nics"]) == 1026
