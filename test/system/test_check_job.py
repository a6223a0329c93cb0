"""fi_affinity check: what is in force, and the audit of the calling job."""
import json
import os
import re
import subprocess

import pytest

import probe
from fleet import H100_GPUS, verdict
from harness import ASAN, PLAIN, SETTINGS, libfabric_file, libfabric_version
from machines import H100, H100_NICS, with_driver

ON = {"policy": "auto", "device": "gpu:rank", "LOCAL_RANK": 0}
ROCE = "h100-roce-with-ib-storage"
CHECK = "fi_affinity", "check", "--json"


def audit(node=H100, *options, under=(), build=PLAIN, **variables):
    return build.run(node, *under, *CHECK, *options, status=None, **{**ON, **variables})


def only(done):
    """The one finding: its severity and id, and its problem."""
    found = verdict(done)
    [(kind, problem)] = found.faults + found.notes
    return f"{'fault' if found.faults else 'note'} {kind}", problem


def is_clean(done):
    return verdict(done) == ([], [])


@pytest.fixture
def with_etc(tmp_path):
    """with_etc(NAME, TEXT): the words that run a command with that file in /etc."""
    def words(name, text):
        (tmp_path / "etc" / name).parent.mkdir(parents=True)
        (tmp_path / "etc" / name).write_text(text)
        subprocess.run(["cp", "/etc/ld.so.cache", tmp_path / "etc"], check=True)
        return ("unshare", "--mount", "sh", "-c", 'mount -n --bind "$0" /etc && exec "$@"',
                tmp_path / "etc")
    return words


def test_it_starts_with_what_is_in_force(build, tmp_path, libfabric):
    site = tmp_path / "nicaff.conf"
    site.write_text(f"# ours\n{SETTINGS['policy']}=auto\n{SETTINGS['limit']}=2\n")
    words = "fi_affinity", "check", "--exclude", "mlx5_1"
    variables = {"site": site, "limit": 1, "NCCL_SOCKET_IFNAME": "lo,\x1b",
                 "LD_LIBRARY_PATH": libfabric}
    version = PLAIN.run(H100, "fi_affinity", "--version").stdout.split()[2]
    theirs = ".".join(map(str, libfabric_version(libfabric)))

    assert build.run(H100, *words, **variables).stdout.splitlines()[:5] == [
        f"nicaff {version}, libfabric {theirs}, plugin attached to verbs",
        f"  {SETTINGS['policy']}=auto ({site}:2)",
        f"  {SETTINGS['limit']}=1 (environment)",
        f"  {SETTINGS['exclude']}=mlx5_1 (--exclude)",
        "  NCCL_SOCKET_IFNAME=lo,\\x1b (environment)"]

    in_force = json.loads(build.run(H100, *words, "--json", **variables).stdout)["in_force"]
    settings = {each["variable"]: (each["value"], each["origin"])
                for each in in_force.pop("settings")}
    assert set(settings) == set(SETTINGS.values()) - {"NICAFF_CONF"}
    assert settings[SETTINGS["policy"]] == ("auto", f"{site}:2")
    assert settings[SETTINGS["network"]] == (None, "default")
    assert in_force == {
        "nicaff": version, "libfabric": theirs, "provider": "verbs", "plugin_attached": True,
        "stacks": [{"variable": "NCCL_SOCKET_IFNAME", "value": "lo,\x1b", "origin": "environment"}]}


@pytest.mark.parametrize("variables, expected, word", [
    ({"policy": None, "device": None}, "note no-policy", "no policy is set"),
    ({"policy": "off"}, "note no-policy", f"{SETTINGS['policy']} is off"),
    ({"device": None}, "note no-policy", "no device"),
    ({"FI_VERBS_AFFINITY_POLICY": "auto"}, "note unknown-setting", "FI_VERBS_AFFINITY_POLICY"),
    ({"fi_verbs_nic_affinity_limit": 1}, "note unknown-setting", "fi_verbs_nic_affinity_limit"),
    ({"NCCL_IB_DISABLE": 1, "NCCL_IB_HCA": "none"}, "note nccl-ib-disabled", "NCCL_IB_DISABLE"),
    ({"NCCL_IB_HCA": "mlx5_99"}, "fault bad-nic-list", "NCCL_IB_HCA selects no"),
    ({"NCCL_IB_HCA": "=mlx5_0:2"}, "fault bad-nic-list", "NCCL_IB_HCA selects no"),
    ({"NCCL_IB_HCA": ",".join(H100_NICS[:6]) + ",mlx5_1"}, "fault bad-nic-list",
     "NCCL_IB_HCA takes in mlx5_1,"),
    ({"NCCL_IB_HCA": "^mlx5_1,mlx5_2,mlx5_7,mlx5_8"}, "note bad-nic-list",
     "leaves out mlx5_10, mlx5_11"),
    ({"UCX_NET_DEVICES": "mlx5_99:1"}, "fault bad-nic-list", "UCX_NET_DEVICES selects no"),
    ({"UCX_NET_DEVICES": "mlx5_0:1,mlx5_2:1"}, "fault bad-nic-list", "takes in mlx5_2,"),
    ({"UCX_NET_DEVICES": "lo"}, "note bad-nic-list", "UCX_NET_DEVICES selects no"),
    ({"UCX_NET_DEVICES": "^mlx5_[0-11]:1"}, "note bad-nic-list", "UCX_NET_DEVICES selects no"),
    ({"NCCL_SOCKET_IFNAME": "bond9"}, "fault bad-socket-ifname", "NCCL_SOCKET_IFNAME"),
    ({"NCCL_SOCKET_IFNAME": "=l"}, "fault bad-socket-ifname", "NCCL_SOCKET_IFNAME"),
])
def test_a_setting_of_the_job(build, variables, expected, word):
    found, problem = only(audit(build=build, **variables))
    assert found == expected and word in problem


@pytest.mark.parametrize("variables", [
    {"NCCL_IB_HCA": "=" + ",".join(H100_NICS), "UCX_NET_DEVICES": "mlx5_3:1,lo",
     "NCCL_SOCKET_IFNAME": "^docker,lo", "NCCL_IB_DISABLE": 0},
    {"NCCL_IB_HCA": "", "UCX_NET_DEVICES": "all", "NCCL_SOCKET_IFNAME": "l"},
    # InfiniBand ignores the first.  The others are libfabric's, and another provider's.
    {"NCCL_IB_GID_INDEX": 7, "FI_SOCKETS_PE_AFFINITY": 1, "FI_EFA_NIC_AFFINITY_LIMIT": 1},
])
def test_sound_settings_raise_nothing(variables):
    assert is_clean(audit(**variables))


def test_the_remedy_for_a_bad_list_mends_it():
    lists = {"NCCL_IB_HCA": "mlx5_1", "UCX_NET_DEVICES": "mlx5_99:1"}
    found = json.loads(audit(**lists).stdout)
    assert [each["nics"] for each in found["in_force"]["stacks"]] == [
        ["mlx5_1", "mlx5_10", "mlx5_11"], []]
    assert "fi_affinity exec --force" in found["findings"][0]["remedy"]
    assert is_clean(audit(under=("fi_affinity", "exec", "--force", "--"), **lists))


def test_the_remedy_for_a_misspelt_setting_mends_it():
    notes = json.loads(audit(policy=None, FI_VERBS_AFFINITY_POLICY="auto").stdout)["notes"]
    assert [note["id"] for note in notes] == ["unknown-setting", "no-policy"]
    assert is_clean(audit(**{"policy": None, notes[0]["remedy"].split()[-1]: "auto"}))


def test_the_remedy_for_no_policy_mends_it(tmp_path):
    site, unset = tmp_path / "site", {"policy": None, "device": None}
    site.touch()
    [note] = json.loads(audit(site=site, **unset).stdout)["notes"]
    assert note["remedy"].endswith(str(site))
    site.write_text("\n".join(re.findall(r"\w+=[\w:]+", note["remedy"])))
    assert is_clean(audit(site=site, **unset))


def test_without_libfabric_the_plugin_is_said_to_be_unchecked(tmp_path):
    (tmp_path / "libfabric.so.1").touch()
    done = audit(LD_LIBRARY_PATH=tmp_path)
    assert only(done)[0] == "note plugin-not-loaded"
    assert json.loads(done.stdout)["in_force"]["libfabric"] is None


def test_a_libfabric_conf_that_the_other_commands_miss(libfabric, tmp_path):
    if libfabric_version(libfabric) < (2, 0):
        pytest.skip("libfabric.conf came with libfabric 2.0")
    library = libfabric_file(libfabric)
    folder = re.search(rb"\0(/[^\0]*)/libfabric\.conf\0", library.read_bytes())[1].decode()
    (tmp_path / "libfabric.conf").write_text(f"{SETTINGS['limit']}=1\n")
    (tmp_path / "link").symlink_to(library.parent)
    (tmp_path / "elsewhere").mkdir()
    for each in library.parent.iterdir():
        (tmp_path / "elsewhere" / each.name).symlink_to(each)

    # The simulator's mounts are private, so the real folder stays as it is.
    under = "sh", "-c", 'mount --bind "$0" "$1" && shift && exec "$@"', tmp_path, folder
    assert is_clean(audit(under=under, LD_LIBRARY_PATH=libfabric))
    assert is_clean(audit(under=under, LD_LIBRARY_PATH=tmp_path / "link"))
    found, problem = only(audit(under=under, LD_LIBRARY_PATH=tmp_path / "elsewhere"))
    assert found == "note bad-site-setting" and problem.startswith(SETTINGS["limit"])


@pytest.mark.parametrize("node, file, line, kind", [
    (H100, "nccl.conf", "NCCL_IB_HCA=mlx5_99", "bad-nic-list"),
    (H100, "ucx/ucx.conf", "UCX_NET_DEVICES=mlx5_2:1", "bad-nic-list"),
    (H100, "nccl.conf", "NCCL_SOCKET_IFNAME=bond9", "bad-socket-ifname"),
    (ROCE, "nccl.conf", "NCCL_IB_GID_INDEX=3", "bad-gid-index"),
])
def test_a_value_from_a_system_file_is_a_note(with_etc, node, file, line, kind):
    # libfabric may need more of /etc.
    found, problem = only(audit(node, "--ignore", "plugin-not-loaded",
                                under=with_etc(file, line + "\n")))
    assert found == f"note {kind}" and problem.startswith(f"{line.split('=')[0]} in /etc/{file} ")


def test_a_value_from_the_users_file_is_a_fault(tmp_path):
    (tmp_path / "mine").write_text("NCCL_IB_HCA=mlx5_99\n")
    assert only(audit(NCCL_CONF_FILE=tmp_path / "mine"))[0] == "fault bad-nic-list"


def test_a_bad_line_of_the_site_file_is_a_note(tmp_path):
    (tmp_path / "site").write_text(f"\n{SETTINGS['limit']}=many\n")
    found, problem = only(audit(site=tmp_path / "site"))
    assert found == "note bad-site-setting" and f"{tmp_path}/site:2" in problem


@pytest.mark.parametrize("index, expected", [
    (2, "fault"), (300, "fault"), (0, "note"), (1, "note"), (3, None), (-1, None)])
def test_nccls_gid_index(index, expected):
    script = """for port in /sys/class/infiniband/*/ports/1; do
        mkdir -p $port/gid_attrs/types
        echo 0000:0000:0000:0000:0000:ffff:c000:0207 | tee $port/gids/1 >$port/gids/3
        echo IB/RoCE v1 >$port/gid_attrs/types/1; echo RoCE v2 >$port/gid_attrs/types/3
    done; exec "$@" """
    done = audit(ROCE, under=("sh", "-c", script, "sh"), writable=True, NCCL_IB_GID_INDEX=index)
    assert only(done)[0] == f"{expected} bad-gid-index" if expected else is_clean(done)


# The simulator reports the limit, and the kernel says whether a capability lifts it.
LOCKS_NOTHING = "prlimit", "--memlock=0"
NO_IPC_LOCK = "setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock"


@pytest.mark.parametrize("kib, under, expected", [
    (64, NO_IPC_LOCK, "fault"),
    (8192, NO_IPC_LOCK, "note"),
    (64, ("unshare", "--user", "--map-root-user"), "fault"),
    (None, NO_IPC_LOCK, None),
])
def test_the_limit_of_locked_memory(kib, under, expected):
    done = audit(under=LOCKS_NOTHING + under, NODESIM_MEMLOCK=kib and kib * 1024)
    if expected:
        found, problem = only(done)
        assert found == f"{expected} locked-memory" and f" {kib} KiB" in problem
    else:
        assert is_clean(done)


def test_cap_ipc_lock_lifts_that_limit():
    lock = "import ctypes; exit(ctypes.CDLL(None).mlock(ctypes.create_string_buffer(1), 1))"
    if os.geteuid() or subprocess.run([*LOCKS_NOTHING, "python3", "-c", lock]).returncode:
        pytest.skip("it takes CAP_IPC_LOCK in the first user namespace")
    assert is_clean(audit(under=LOCKS_NOTHING, NODESIM_MEMLOCK=65536))


def test_a_capture_is_not_blamed_for_this_job(tmp_path):
    PLAIN.run(H100, "fi_affinity", "capture", tmp_path / "node.json")
    done = audit(H100, "--from", tmp_path / "node.json", NCCL_IB_HCA="mlx5_99", policy=None,
                 device=None, FI_PROVIDER_PATH=tmp_path)
    assert is_clean(done) and json.loads(done.stdout)["in_force"]["plugin_attached"] is None


@pytest.fixture
def runtime(derive, tmp_path):
    """runtime(GPUS, OPTION...): check --runtime, where a stand-in for the vendor's has those."""
    def run(gpus, *options, vendor="nvidia", partitions=1, **variables):
        file = tmp_path / {"nvidia": "libcuda.so.1", "amd": "libamdhip64.so"}.get(vendor, "none")
        if not file.exists():
            file.symlink_to(probe.library("standin_runtime.so", "standin_runtime.c"))
        node = derive(H100, with_driver(vendor, partitions=[partitions] * 8))
        return audit(node, "--runtime", *options, LD_LIBRARY_PATH=tmp_path,
                     STANDIN_GPUS=" ".join(gpus), **variables)
    return run


@pytest.mark.parametrize("vendor, name", [("nvidia", "CUDA"), ("amd", "HIP")])
def test_the_runtime_agrees(runtime, build, vendor, name):
    gpus = [H100_GPUS[5], H100_GPUS[0]]
    done = runtime(map(str.upper, gpus), vendor=vendor, build=build, CUDA_VISIBLE_DEVICES="5,0")
    assert is_clean(done) and not done.stderr
    assert json.loads(done.stdout)["in_force"]["runtime"] == {
        "name": name, "gpus": gpus, "agrees": True}


def test_partitions_and_a_job_without_gpus_agree_too(runtime):
    halves = [f"{gpu[:-1]}{function}" for gpu in H100_GPUS for function in (0, 1)]
    assert is_clean(runtime(halves, vendor="amd", partitions=2))
    assert is_clean(runtime([], CUDA_VISIBLE_DEVICES="", device="cpu"))


@pytest.mark.parametrize("gpus, words", [
    (H100_GPUS[:6] + H100_GPUS[:5:-1],
     f"GPU 6 is {H100_GPUS[7]} to CUDA, but {H100_GPUS[6]} to nicaff"),
    (H100_GPUS[:7], "CUDA counts 7 GPUs, and nicaff 8"),
    ([], "CUDA counts 0 GPUs"),
    (["nonsense"], 'the address "nonsense"'),
    (["fail"], "error 803"),
    (["crash"], "crashes"),
    (["hang"], "no answer in 2 s"),
])
def test_the_runtime_disagrees_or_gives_no_answer(runtime, gpus, words):
    found, problem = only(runtime(gpus, *["--timeout", 2] * ("hang" in gpus), build=ASAN))
    assert found == "fault gpu-numbering" and words in problem


def test_a_runtime_that_cannot_be_loaded_is_no_pass(derive, tmp_path):
    (tmp_path / "libcuda.so.1").write_text("not a library")
    found, problem = only(audit(derive(H100, with_driver()), "--runtime", LD_LIBRARY_PATH=tmp_path))
    assert found == "fault gpu-numbering" and "cannot be loaded" in problem


def test_other_vendors_gpus_are_said_to_be_untested(runtime):
    assert only(runtime([], vendor="habana"))[0] == "note gpu-numbering"


@pytest.mark.parametrize("words, message", [
    ("--timeout 5", "without --runtime"),
    ("--runtime --timeout 0", "give seconds"),
    ("--runtime --timeout soon", "give seconds"),
])
def test_a_usage_error(words, message):
    assert message in PLAIN.run(H100, *CHECK, *words.split(), status=2).stderr
