"""env's formats, and odd names, locales and files on the way to the job."""
import json
import re
import subprocess

import pytest

from harness import NODES, PLAIN
from machines import DGX1, FLAT_VM, GPU7, H100, H100_NICS, with_nics, without
from pinned import exported, pins, ports, without_interfaces

CONTROLS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\udc80-\udcff]")
DEVICE = ["--device", "gpu:1"]

# Each with the formats that can carry it.
VALUES = {
    "a=b,c:d/é%s": "sh slurm dotenv",
    "a b": "sh slurm",
    "a'b\"c": "sh slurm",
    "$(touch x)`touch x`${HOME}\\n": "sh slurm",
    "a;b#c": "sh slurm",
    "a\nexport LD_PRELOAD=x": "sh",
    "a\rb": "sh",
    "a\x1b[2Jb": "sh",
    "a\x9bb": "sh",
    "a\udc9bb": "sh",
}


def read_as(name, output, folder):
    """The variables, as each format's reader takes them."""
    if name != "sh":
        prefix = "export " if name == "slurm" else ""
        assert all(line.startswith(prefix) for line in output.splitlines())
        return dict(line[len(prefix):].split("=", 1) for line in output.splitlines())
    listed = subprocess.check_output(["sh", "-c", 'eval "$0"; env -0', output], cwd=folder, env={})
    return dict(entry.split("=", 1)
                for entry in listed.decode(errors="surrogateescape").split("\0")[:-1])


@pytest.mark.parametrize("name", ["sh", "slurm", "dotenv"])
def test_each_format_has_the_same_pins(build, tmp_path, name):
    output = build.run(H100, "fi_affinity", "env", "--format", name, *DEVICE).stdout
    got = read_as(name, output, tmp_path)
    assert got["NCCL_IB_HCA"] == f"={ports(H100_NICS)}"
    got["UCX_NET_DEVICES"] = without_interfaces(got["UCX_NET_DEVICES"])
    assert pins(H100, *DEVICE).items() <= got.items()


@pytest.mark.parametrize("name", ["sh", "slurm", "dotenv"])
@pytest.mark.parametrize("value", VALUES, ids=range(len(VALUES)))
def test_a_value_arrives_whole_or_is_refused(tmp_path, name, value):
    path = tmp_path / value.replace("/", "")
    path.write_text(f"{GPU7} mlx5_0\n")
    carried = name in VALUES[value]
    done = PLAIN.run(DGX1, "fi_affinity", "env", "--format", name, "--config", path,
                     "--device", GPU7, status=0 if carried or name == "slurm" else 1)
    assert not CONTROLS.search(done.stdout + done.stderr)
    if carried:
        assert read_as(name, done.stdout, tmp_path)["FI_VERBS_NIC_AFFINITY_CONFIG"] == str(path)
        assert not (tmp_path / "x").exists()
    else:
        assert not done.stdout and "cannot carry FI_VERBS_NIC_AFFINITY_CONFIG" in done.stderr


@pytest.mark.parametrize("name, line", [
    ("sh", ["unset EP_NIC_NAME"]), ("slurm", ["unset EP_NIC_NAME"]), ("dotenv", [])])
def test_a_pin_that_no_longer_holds_is_unset(name, line):
    done = PLAIN.run(H100, "env", "CUDA_VISIBLE_DEVICES=3", "fi_affinity", "exec", "--",
                     "env", "-u", "CUDA_VISIBLE_DEVICES", "fi_affinity", "env", "--format", name)
    assert done.stdout and re.findall(".*EP_NIC_NAME.*", done.stdout) == line


def test_only_slurms_format_succeeds_without_a_choice(derive):
    for node, variables in (derive(H100, without("nic")), {}), (H100, {"policy": "typo"}):
        for name, status in ("sh", 1), ("dotenv", 1), ("slurm", 0):
            done = PLAIN.run(node, "fi_affinity", "env", "--format", name, status=status,
                             **variables)
            assert done.stderr and not done.stdout


# Odd names


@pytest.mark.parametrize("name, lists", [
    ("rail0:", {"UCX_NET_DEVICES"}), ("a,b", set()), ("^a", {"NCCL_IB_HCA"}),
    ("a[0-1]", {"NCCL_IB_HCA", "NVSHMEM_HCA_LIST"}),
    ("x" * 30, {"NCCL_IB_HCA", "NVSHMEM_HCA_LIST"})])
def test_a_stack_gets_no_list_that_it_would_misread(build, derive, name, lists):
    done = build.run(derive(H100, with_nics(mlx5_0={"name": name})), "fi_affinity", "env",
                     LOCAL_RANK=0)
    for variable in ("NCCL_IB_HCA", "UCX_NET_DEVICES", "NVSHMEM_HCA_LIST"):
        assert (f"{name}:1" in exported(done).get(variable, "")) == (variable in lists)
        assert (f"{variable} cannot name" in done.stderr) == (variable not in lists)


@pytest.mark.parametrize("name", ["rail0:", "a\x1b[2J", "a\x9b2J", "a,\x9b"], ids=range(4))
def test_a_name_stays_text_in_map_env_and_messages(derive, tmp_path, name):
    node = derive(H100, with_nics(mlx5_0={"name": name}))
    for command in "map", "env --verbose", "env --format slurm", "explain", "show":
        done = PLAIN.run(node, "fi_affinity", *command.split(), LOCAL_RANK=0, LC_ALL="C.UTF-8")
        assert not CONTROLS.search(done.stdout + done.stderr), command

    (tmp_path / "map").write_text(PLAIN.run(node, "fi_affinity", "map").stdout)
    shown = PLAIN.run(node, "fi_affinity", "--json", "--config", tmp_path / "map")
    assert (json.loads(shown.stdout)["gpus"][0]["nic"], shown.stderr) == (name, "")
    script = PLAIN.run(node, "fi_affinity", "env", LOCAL_RANK=0).stdout
    assert read_as("sh", script, tmp_path)["EP_NIC_NAME"] == name


def test_the_turkish_locale_hides_no_variable(tmp_path):
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "UTF-8", tmp_path / "tr_TR.UTF-8"],
                   check=True)
    turkish = {"LOCPATH": tmp_path, "LC_ALL": "tr_TR.UTF-8"}
    assert PLAIN.run(H100, "bash", "-c", "a=i; echo ${a^}", **turkish).stdout == "İ\n"
    got = pins(H100, device="gpu:2", speed="100", **turkish)
    assert (got["EP_NIC_NAME"], got["EP_OVERRIDE_RDMA_GBS"]) == ("mlx5_4", "12.5")


# Pipes

# Twice, and from a launcher that closes its workers' descriptors.
ASK = """python3 -c 'import subprocess; subprocess.run("printenv EP_NIC_NAME; for _ in 1 2; do \
fi_info -p verbs | grep -m1 -o mlx5.*; done", shell=True)'"""
MAP = "<(echo gpu:0 mlx5_11)"
SWAPPED = f"<(sed 's/0101:/@/; s/0102:/0101:/; s/@/0102:/' {NODES / FLAT_VM}.xml)"


@pytest.mark.parametrize("node, command, nic", [
    (H100, f"fi_affinity exec --config {MAP}", "mlx5_11"),
    (H100, f"env FI_VERBS_NIC_AFFINITY_POLICY=manual FI_VERBS_NIC_AFFINITY_CONFIG={MAP} "
           "fi_affinity exec -- fi_affinity exec", "mlx5_11"),
    (FLAT_VM, f"fi_affinity exec --topology {SWAPPED}", "mlx5_ib1"),
    (FLAT_VM, f"env NCCL_TOPO_FILE={SWAPPED} fi_affinity exec", "mlx5_ib1"),
], ids=["config", "variable", "topology", "nccl"])
def test_exec_and_the_plugin_get_one_answer_from_a_pipe(node, command, nic):
    done = PLAIN.run(node, "bash", "-c", f"{command} -- {ASK}", device="gpu:0")
    assert (done.stdout.split(), done.stderr) == ([nic] * 3, "")


def test_nccl_can_still_read_its_topology_from_a_pipe(build):
    xml = NODES / f"{FLAT_VM}.xml"
    done = build.run(FLAT_VM, "bash", "-c", f"env NCCL_TOPO_FILE=<(cat {xml}) "
                     "fi_affinity exec -- sh -c 'cat $NCCL_TOPO_FILE'")
    assert done.stdout == xml.read_text()


def test_the_plugin_leaves_nccls_pipe_unread():
    xml = NODES / f"{FLAT_VM}.xml"
    done = PLAIN.run(FLAT_VM, "bash", "-c", f"env NCCL_TOPO_FILE=<(cat {xml}) "
                     "sh -c 'fi_info -p verbs >/dev/null; cat $NCCL_TOPO_FILE'",
                     policy="auto", device="gpu:rank")
    assert done.stdout == xml.read_text() and "it is a pipe" in done.stderr


def test_an_option_and_nccl_may_name_one_pipe():
    done = PLAIN.run(FLAT_VM, "bash", "-c", f"exec 7< {SWAPPED}; NCCL_TOPO_FILE=/dev/fd/7 "
                     f"fi_affinity exec --topology /dev/fd/7 -- {ASK}", device="gpu:0")
    assert (done.stdout.split(), done.stderr) == (["mlx5_ib1"] * 3, "")


@pytest.mark.parametrize("option", ["--config", "--topology"])
def test_env_refuses_a_pipe(option):
    done = PLAIN.run(H100, "bash", "-c", f"fi_affinity env {option} {MAP}", status=1)
    assert not done.stdout and "is a pipe" in done.stderr
