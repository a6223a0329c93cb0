"""What a site has chosen, in variables and in its stacks' configuration files, stands."""
import os
import shutil

import pytest

from harness import NODES, PLAIN, libfabric_version
from machines import FLAT_VM, H100, H100_NICS
from pinned import exported, pins, ports

XML = NODES / f"{FLAT_VM}.xml"
NODE_LIST = f"={ports(H100_NICS)}"
NCCL_FILES = ["etc/nccl.conf", "account/.nccl.conf", "home/.nccl.conf", "named",
              "etc/rccl.conf", "account/.rccl.conf", "home/.rccl.conf"]


@pytest.fixture
def site(tmp_path):
    """site(FILES, NODE, COMMAND...): runs it with those files, and etc/ as /etc."""
    def run(files, node, *command, build=PLAIN, **options):
        files = {"etc/passwd": f"root:x:0:0::{tmp_path}/account:/bin/sh\n", **files}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        # The loader needs these.
        shutil.copy("/etc/ld.so.cache", tmp_path / "etc")
        if os.path.isdir("/etc/alternatives") and not (tmp_path / "etc/alternatives").exists():
            shutil.copytree("/etc/alternatives", tmp_path / "etc/alternatives", symlinks=True)
        named = {"NCCL_CONF_FILE": tmp_path / "named"} if "named" in files else {}
        return build.run(node, "env", "-C", tmp_path, "unshare", "--mount", "sh", "-c",
                         'mount -n --bind etc /etc && exec "$@"', "sh", *command,
                         HOME=tmp_path / "home", **named, **options)
    return run


@pytest.mark.parametrize("file", NCCL_FILES)
def test_nccls_list_in_a_file_stays_unless_forced(site, file):
    files = {file: "NCCL_DEBUG=WARN\nNCCL_IB_HCA=^mlx5_1"}
    done = site(files, H100, "fi_affinity", "env", LOCAL_RANK=1)
    assert "NCCL_IB_HCA" not in exported(done) and "UCX_NET_DEVICES" in exported(done)
    assert f"/{file}, so it stays" in done.stderr
    assert exported(site(files, H100, "fi_affinity", "env", "--force"))["NCCL_IB_HCA"] == NODE_LIST


@pytest.mark.parametrize("files", [
    {"etc/nccl.conf": "#NCCL_IB_HCA=a\nexport NCCL_IB_HCA=a\nNCCL_IB_HCA =a\nnccl_ib_hca=a\n"
                      "NCCL_IB_HCA_X=a\nNCCL_IB_HCA"},
    {"named": "", "home/.nccl.conf": "NCCL_IB_HCA=a\n"},
    {"named": "NCCL_IB_HCA=\n", "etc/nccl.conf": "NCCL_IB_HCA=a\n"},
], ids=["syntax", "replaced", "emptied"])
def test_a_line_that_nccl_ignores_is_ignored(site, files):
    done = site(files, H100, "fi_affinity", "env")
    assert (exported(done)["NCCL_IB_HCA"], done.stderr) == (NODE_LIST, "")


def test_a_file_that_is_named_after_an_outer_run_still_stands(build, tmp_path):
    (tmp_path / "conf").write_text(f"NCCL_IB_HCA={'x' * 2000}\n")
    done = build.run(H100, "fi_affinity", "exec", "--", "env", f"NCCL_CONF_FILE={tmp_path}/conf",
                     "fi_affinity", "exec", "--", "env")
    assert "NCCL_IB_HCA" not in done.stdout and "UCX_NET_DEVICES" in done.stdout


def test_a_pipe_is_left_for_nccl_to_read():
    done = PLAIN.run(H100, "bash", "-c", 'NCCL_CONF_FILE=<(echo A=b) fi_affinity exec -- '
                     'sh -c \'cat "$NCCL_CONF_FILE"\'')
    assert done.stdout == "A=b\n"


@pytest.fixture
def swapped(tmp_path):
    """A topology that gives GPU 0 mlx5_ib1, where the flat tree and the true one give mlx5_ib0."""
    path = tmp_path / "swapped.xml"
    path.write_text(XML.read_text().replace("0101:", "@").replace("0102:", "0101:")
                    .replace("@", "0102:"))
    return path


def first_nics(site, files, **variables):
    """The plugin's and the command's."""
    return set(site(files, FLAT_VM, "sh", "-c", "fi_info -p verbs | grep -m1 -o 'mlx5.*'; "
                    "fi_affinity exec printenv EP_NIC_NAME", policy="auto", device="gpu:0",
                    **variables).stdout.split())


@pytest.mark.parametrize("file", ["etc/nccl.conf", "home/.nccl.conf", "named"])
def test_the_topology_in_nccls_file_serves_the_plugin_and_the_command(site, swapped, file):
    assert first_nics(site, {file: f"NCCL_TOPO_FILE={swapped}\n"}) == {"mlx5_ib1"}


def test_the_topology_is_the_one_that_nccl_would_take(site, swapped):
    files = {"etc/nccl.conf": f"NCCL_TOPO_FILE={swapped}\nNCCL_TOPO_FILE={XML}\n"}
    assert first_nics(site, files) == {"mlx5_ib1"}
    assert first_nics(site, files, NCCL_TOPO_FILE=XML) == {"mlx5_ib0"}
    assert first_nics(site, files, NCCL_TOPO_FILE="") == {"mlx5_ib0"}
    assert first_nics(site, {**files, "home/.nccl.conf": f"NCCL_TOPO_FILE={XML}"}) == {"mlx5_ib0"}


def test_a_cloud_image_is_no_flat_vm(site):
    def check(files):
        return site(files, FLAT_VM, "fi_affinity", "check", "--json", status=None).stdout

    assert '"flat-vm"' in check({})
    with_file = check({"etc/nccl.conf": f"NCCL_TOPO_FILE={XML}\n"})
    assert "findings" in with_file and '"flat-vm"' not in with_file


@pytest.mark.skipif(os.geteuid(), reason="only root can give a file to another group")
def test_a_setgid_program_reads_none_of_nccls_files(site, tmp_path):
    program = shutil.copy(PLAIN.prefix / "bin/fi_affinity", tmp_path)
    command = [{"etc/nccl.conf": "NCCL_TOPO_FILE=/secret\n"}, FLAT_VM, program, "show"]
    assert "/secret" in site(*command).stderr
    os.chown(program, 0, 1)
    os.chmod(program, 0o2755)
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the file system ignores the bit")
    assert "/secret" not in site(*command).stderr


@pytest.mark.parametrize("file", ["etc/ucx/ucx.conf", "home/ucx.conf", "ucx.conf"])
@pytest.mark.parametrize("line", ["UCX_NET_DEVICES = mlx5_0:1", "UCX_TLS=tcp ; no RDMA"])
def test_ucxs_settings_in_a_file_stand(site, file, line):
    got = exported(site({file: f"[site]\n{line}\n"}, H100, "fi_affinity", "env"))
    assert "UCX_NET_DEVICES" not in got and "NCCL_IB_HCA" in got


@pytest.mark.parametrize("variable, folder", [("PATH", "bin"), ("LD_LIBRARY_PATH", "lib")])
def test_the_file_in_ucxs_own_prefix_stands(site, tmp_path, variable, folder):
    files = {"ucx/etc/ucx/ucx.conf": "UCX_NET_DEVICES=mlx5_0:1\n", f"ucx/{folder}/file": ""}
    path = f"/nonexistent:{tmp_path}/ucx/{folder}:{PLAIN.environment()['PATH']}"
    done = site(files, H100, "fi_affinity", "env", **{variable: path})
    assert "UCX_NET_DEVICES" not in exported(done) and "etc/ucx/ucx.conf" in done.stderr


@pytest.mark.parametrize("text, stands", [
    ("UCX_NET_DEVICES=mlx5_0:1\n[Grace]\nCPU model=Grace\nUCX_NET_DEVICES=all", True),
    ("[Grace]\nCPU model=Grace\nUCX_NET_DEVICES=mlx5_0:1", True),
    ("[Grace]\nCPU model=Grace\nUCX_NET_DEVICES=mlx5_0:1\n[any]\nUCX_NET_DEVICES=all", False),
    ("[Grace]\nCPU model=Grace\nUCX_IB_ODP_MEM_TYPES=host", False)], ids=range(4))
def test_a_section_for_some_cpus_clears_no_list(site, text, stands):
    got = exported(site({"etc/ucx/ucx.conf": text}, H100, "fi_affinity", "env"))
    assert ("UCX_NET_DEVICES" not in got) == stands


def test_the_environment_overrules_ucxs_file(site):
    files = {"ucx.conf": "#UCX_NET_DEVICES=mlx5_0:1\nUCX_TLS=tcp\n"}
    done = site(files, H100, "fi_affinity", "env", UCX_TLS="rc", LOCAL_RANK=1)
    assert exported(done)["UCX_NET_DEVICES"] == "mlx5_3:1"


def nvshmem(build, *options, **variables):
    done = build.run(H100, "fi_affinity", "exec", *options, "env", LOCAL_RANK=1, **variables)
    return {line for line in done.stdout.splitlines() if line.startswith("NVSHMEM")}


def test_nvshmems_mapping_stays_unless_forced(build):
    mapping = {"NVSHMEM_HCA_PE_MAPPING": "mlx5_0:1:8"}
    assert nvshmem(build, **mapping) == {"NVSHMEM_HCA_PE_MAPPING=mlx5_0:1:8"}
    assert nvshmem(build, "--force", **mapping) == {"NVSHMEM_HCA_LIST=mlx5_3:1"}


def test_nvshmem_is_never_told_to_count_its_ranks(build):
    # Its libfabric transport would take entry RANK of a list that differs in each rank.
    assert nvshmem(build) == {"NVSHMEM_HCA_LIST=mlx5_3:1"}


def test_nvshmem_still_chooses_by_distance_from_the_users_list():
    assert nvshmem(PLAIN, NVSHMEM_HCA_LIST="mlx5_0,mlx5_3") == {"NVSHMEM_HCA_LIST=mlx5_0,mlx5_3"}


def test_force_leaves_the_interface_of_a_job_without_rdma():
    assert "UCX_NET_DEVICES" not in pins(H100, "--force", UCX_TLS="tcp", UCX_NET_DEVICES="eth0")


# POLICY=off

OFF = "FI_VERBS_NIC_AFFINITY_POLICY=off"


@pytest.mark.parametrize("files, variables", [
    ({}, {"policy": "off"}), ({"site.conf": OFF}, {"NICAFF_CONF": "site.conf"})],
    ids=["environment", "site-file"])
def test_off_sets_nothing(site, files, variables):
    for line in "env", "env --format slurm", "env --per-node --limit 1":
        done = site(files, H100, "fi_affinity", *line.split(), **variables)
        assert (done.stdout, done.stderr) == ("", "")
    alone, wrapped = (site(files, H100, *wrapper, "env", **variables).stdout
                      for wrapper in ([], ["fi_affinity", "exec"]))
    assert wrapped == alone


def test_off_in_libfabric_conf_sets_nothing(libfabric, tmp_path):
    if not libfabric or libfabric_version(libfabric) < (2, 0):
        pytest.skip("it takes a libfabric 2 in a prefix of its own")
    (tmp_path / "libfabric.conf").write_text(f"{OFF}\n")
    done = PLAIN.run(H100, "sh", "-ec", 'mount --bind "$1" "$2/../etc"; LD_LIBRARY_PATH=$2 '
                     "fi_affinity env", "sh", tmp_path, libfabric)
    assert (done.stdout, done.stderr) == ("", "")


def test_off_as_an_option_reaches_the_plugin_alone():
    assert pins(H100, "--policy", "off", policy="auto") == {"FI_VERBS_NIC_AFFINITY_POLICY": "off"}


@pytest.mark.parametrize("opt_out", [OFF, "NICAFF_CONF=off.conf"])
def test_off_withdraws_an_outer_runs_pins(build, site, opt_out):
    alone, wrapped = (
        site({"off.conf": OFF}, H100, *wrapper, "env", opt_out, *wrapper, "env", build=build).stdout
        for wrapper in ([], ["fi_affinity", "exec"]))
    assert sorted(wrapped.splitlines()) == sorted(alone.splitlines())
