"""conda-forge's NCCL says which ports NCCL_IB_HCA leaves it, on a simulated node."""
import re
import subprocess

import pytest

from harness import PLAIN, TEST
from lists import selected_by
from machines import H100, H100_NICS, with_nics
from probe import cc
from stacks import NCCL

TWO_PORTS = "faults/connectx3-both-ports-up"


@pytest.fixture(scope="module")
def nccl(tmp_path_factory):
    """The command that lists NCCL's devices."""
    folder = tmp_path_factory.mktemp("nccl")
    library = NCCL / "lib/libnccl.so.2"
    offset = re.search(r"^(\w+) t _Z17ncclIbInitDevices\w+$",
                       subprocess.check_output(["nm", library], text=True), re.M)[1]

    # NCCL finds verbs with dlopen() and dlvsym(), which pass the simulator's preload by.
    (folder / "versions").write_text("IBVERBS_1.1 { global: ibv_*; local: *; };")
    cc(folder / "libibverbs.so", "-shared", "-fPIC", f"-Wl,--version-script={folder}/versions",
       TEST / "nodesim/fake_verbs.c", TEST / "nodesim/fake_network.c", TEST / "stacks/nccl_verbs.c")
    cc(folder / "devices", TEST / "stacks/nccl_devices.c")
    return ["unshare", "--net", "env", f"LD_LIBRARY_PATH={folder}", "NCCL_DEBUG=INFO",
            f"{folder}/devices", str(library), offset]


def ports_of(done):
    [line] = re.findall("NET/IB : Using(.*)", done.stdout)
    return sorted(re.findall(r"\[\d+\](\S+:\d+)/", line))


def test_nccl_gets_the_rails_and_no_storage_port(nccl):
    stock, pinned, per_rank = (
        ports_of(PLAIN.run(H100, *wrapper.split(), *nccl, LOCAL_RANK=1))
        for wrapper in ("", "fi_affinity exec --", "fi_affinity exec --nccl-per-rank --"))
    assert len(stock) == 12
    assert (pinned, per_rank) == (sorted(f"{nic}:1" for nic in H100_NICS), ["mlx5_3:1"])


def test_mlx5_1_does_not_bring_in_mlx5_10(nccl):
    done = PLAIN.run(H100, "fi_affinity", "exec", "--network", "mlx5_1", "--", *nccl)
    assert ports_of(done) == ["mlx5_1:1"]


def test_nccl_keeps_both_ports_of_a_device(nccl, derive):
    node = derive(TWO_PORTS, with_nics(mlx4_0={"second_port": True}))
    assert (ports_of(PLAIN.run(node, "fi_affinity", "exec", "--", *nccl))
            == ports_of(PLAIN.run(node, *nccl)) == ["mlx4_0:1", "mlx4_0:2"])


def test_nccl_follows_its_own_file_under_exec(nccl, tmp_path):
    (tmp_path / "conf").write_text("NCCL_IB_HCA==mlx5_2\n")
    done = PLAIN.run(H100, "fi_affinity", "exec", "--", *nccl, NCCL_CONF_FILE=tmp_path / "conf")
    assert ports_of(done) == ["mlx5_2:1"]


LISTS = [
    "", "mlx5", "mlx5_1", "=mlx5_1", "mlx5_1,mlx5_3", "=mlx5", "mlx5_99", "MLX5_1", "ibp24s0",
    "^mlx5_1", "^=mlx5_1", "=^mlx5_1", "^=mlx5_1,mlx5_2", "mlx5_0,^mlx5_1", "=mlx5_0,=mlx5_3", "^",
    "mlx5_1:1", "mlx5_1:2", "=mlx5_3:2", "^mlx5_3:1", "^mlx5_3:2", "^mlx5_3", "mlx5:2", "mlx5_0:",
    "mlx5_0:x", "mlx5_0:-1", ":1", ",,mlx5_4,", "mlx5_0, mlx5_3", "mlx5_0 mlx5_3", "'mlx5_0'",
    "mlx5_[0-3]", "mlx5_0:1:2", "mlx5_0::2", "x," * 31 + "mlx5_4,mlx5_5"]


def test_check_and_nccl_agree_on_what_a_list_selects(nccl, derive):
    node = derive(H100, with_nics(mlx5_3={"second_port": True}))
    stack, check = selected_by(node, "NCCL_IB_HCA", LISTS, nccl)
    assert check == {value: {port.split(":")[0] for port in ports_of(done)}
                     for value, done in stack.items()}
