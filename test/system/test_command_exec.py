"""fi_affinity env and exec."""
import pytest

from harness import PLAIN
from machines import A100
from pinned import exported, ports
from probe import cc

GPU_NICS = ["mlx5_1", "mlx5_0", "mlx5_3", "mlx5_2", "mlx5_7", "mlx5_6", "mlx5_9", "mlx5_8"]
NODE_LIST = f"={ports(GPU_NICS)}"
ONE_TASK = {"SLURM_LOCALID": 0, "SLURM_STEP_ID": 0, "SLURM_STEP_TASKS_PER_NODE": "1(x4)"}


def eight_workers(command):
    """Stands in for torchrun."""
    return ["sh", "-c", "for rank in 0 1 2 3 4 5 6 7; do LOCAL_RANK=$rank LOCAL_WORLD_SIZE=8 "
            f"{command} | sed \"s/^/$rank /\" & done; wait"]


def by_rank(done):
    return [line.split(" ", 1)[1] for line in sorted(done.stdout.splitlines())]


def test_env_has_each_stacks_syntax_and_unit(build):
    assert exported(build.run(A100, "fi_affinity", "env", "--speed", "100", LOCAL_RANK=3)) == {
        "NCCL_IB_HCA": NODE_LIST,
        "UCX_NET_DEVICES": "mlx5_2:1",
        "NVSHMEM_HCA_LIST": "mlx5_2:1",
        "NVSHMEM_ENABLE_NIC_PE_MAPPING": "1",
        "EP_NIC_NAME": "mlx5_2",
        "EP_OVERRIDE_RDMA_GBS": "12.5",
        "FI_VERBS_NIC_AFFINITY_POLICY": "auto",
        "FI_VERBS_AFFINITY_DEVICE": "pci:0000:4e:00.0",
        "FI_VERBS_NIC_SPEED": "100",
    }


def test_a_limit_gives_a_rank_several_nics():
    got = exported(PLAIN.run(A100, "fi_affinity", "env", "--limit", "2", "--device", "gpu:0"))
    assert (got["UCX_NET_DEVICES"], got["NVSHMEM_HCA_LIST"]) == ("mlx5_1:1,mlx5_0:1", "mlx5_1:1")
    assert got["FI_VERBS_NIC_AFFINITY_LIMIT"] == "2"


def test_a_variable_that_is_set_stays_unless_forced(build):
    command = ["--device", "gpu:0", "--", "printenv", "NCCL_IB_HCA", "UCX_NET_DEVICES"]
    done = build.run(A100, "fi_affinity", "exec", *command, NCCL_IB_HCA="mine")
    assert done.stdout == "mine\nmlx5_1:1\n"
    assert "NCCL_IB_HCA is already set" in done.stderr and len(done.stderr.splitlines()) == 1
    done = build.run(A100, "fi_affinity", "exec", "--force", *command, NCCL_IB_HCA="mine")
    assert (done.stdout, done.stderr) == (f"{NODE_LIST}\nmlx5_1:1\n", "")


def test_exec_replaces_itself_and_passes_the_arguments_on():
    done = PLAIN.run(A100, "sh", "-c", 'echo $$; exec fi_affinity exec sh -c "$0" sh --force "a b"',
                     'echo $$; echo "$1/$2"; exit 7', status=7)
    outer, inner, arguments = done.stdout.splitlines()
    assert outer == inner and arguments == "--force/a b"


def test_exec_of_a_missing_program_exits_127():
    assert "cannot run nope" in PLAIN.run(A100, "fi_affinity", "exec", "nope", status=127).stderr


def test_exec_without_a_choice_warns_and_runs_the_command():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--device", "gpu:9", "--limit", "1", "--",
                     "sh", "-c", "echo ran $NCCL_IB_HCA $FI_VERBS_NIC_AFFINITY_LIMIT")
    assert done.stdout == "ran 1\n" and "out of range" in done.stderr


@pytest.mark.parametrize("launcher", [
    ONE_TASK, {}, {"SLURM_LOCALID": 0, "SLURM_TASKS_PER_NODE": 8, "ENVIRONMENT": "BATCH"},
    {"SLURM_LOCALID": 1, "SLURM_STEP_TASKS_PER_NODE": 4, "SLURM_GPUS_PER_TASK": "a100:2"},
    {"SLURM_LOCALID": 1, "SLURM_STEP_TASKS_PER_NODE": 4, "SLURMD_TRES_BIND": "gres/gpu:per_task:2"},
    {**ONE_TASK, "LOCAL_RANK": 0}, {**ONE_TASK, "device": "gpu:rank"},
], ids=["srun", "shell", "batch-script", "gpus-per-task", "tres-bind", "enroot", "site-default"])
def test_one_task_exports_the_nics_of_all_its_gpus(launcher):
    got = exported(PLAIN.run(A100, "fi_affinity", "env", CUDA_VISIBLE_DEVICES="2,6", **launcher))
    assert got["NVSHMEM_HCA_LIST"] == "mlx5_3:1,mlx5_9:1"
    assert got.get("FI_VERBS_AFFINITY_DEVICE", launcher.get("device")) == "gpu:rank"
    assert not {"EP_NIC_NAME", "NVSHMEM_ENABLE_NIC_PE_MAPPING"} & got.keys()


def test_a_task_for_each_gpu_gets_one_nic():
    got = exported(PLAIN.run(A100, "fi_affinity", "env", SLURM_LOCALID=5, SLURM_NODEID=1,
                             SLURM_STEP_TASKS_PER_NODE="1,8"))
    assert got["UCX_NET_DEVICES"] == "mlx5_6:1"


def test_the_workers_of_one_task_get_their_own_nics_from_the_plugin():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--",
                     *eight_workers("fi_info -p verbs | grep -m1 -o 'mlx5.*'"), **ONE_TASK)
    assert by_rank(done) == GPU_NICS


@pytest.mark.parametrize("launcher", [ONE_TASK, {"SLURM_LOCALID": 0}], ids=["counted", "uncounted"])
def test_a_second_exec_gives_each_worker_its_own_nic(launcher):
    done = PLAIN.run(A100, "fi_affinity", "exec", "--",
                     *eight_workers("fi_affinity exec -- printenv UCX_NET_DEVICES"), **launcher)
    assert by_rank(done) == [f"{nic}:1" for nic in GPU_NICS] and done.stderr == ""


def test_a_second_exec_keeps_what_the_user_set_in_between():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--", "env", "LOCAL_RANK=0", "NCCL_IB_HCA=mine",
                     "fi_affinity", "exec", "--", "printenv", "NCCL_IB_HCA", "UCX_NET_DEVICES")
    assert done.stdout == "mine\nmlx5_1:1\n"


def test_a_second_exec_keeps_the_first_ones_device():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--device", "gpu:7", "--", "env", "LOCAL_RANK=0",
                     "fi_affinity", "exec", "--", "printenv", "UCX_NET_DEVICES")
    assert done.stdout == "mlx5_8:1\n"


def test_a_map_is_still_found_after_the_command_changes_directory(tmp_path):
    (tmp_path / "map").write_text("gpu:0 mlx5_7\n")
    done = PLAIN.run(A100, "env", "-C", tmp_path, "fi_affinity", "exec", "--config", "map",
                     "--device", "gpu:0", "--", "env", "-C", "/", "fi_info", "-p", "verbs")
    assert done.stdout.splitlines()[2].split() == ["domain:", "mlx5_7"]


def test_nccl_per_node_gives_every_rank_one_list(build):
    got = exported(build.run(A100, "fi_affinity", "env", "--nccl-per-node", LOCAL_RANK=5,
                             CUDA_VISIBLE_DEVICES=5))
    assert got["NCCL_IB_HCA"] == NODE_LIST
    assert got["UCX_NET_DEVICES"] == "mlx5_6:1"


@pytest.mark.parametrize("options, launcher", [
    ([], {"LOCAL_RANK": 1, "LOCAL_WORLD_SIZE": 4}), ([], {**ONE_TASK, "LOCAL_RANK": 1}),
    (["--device", "gpu:rank"], {"OMPI_COMM_WORLD_LOCAL_RANK": 1, "OMPI_COMM_WORLD_LOCAL_SIZE": 2}),
], ids=["torchrun", "uncounted-worker", "option"])
def test_a_worker_gets_its_own_nic_although_gpus_are_left_over(options, launcher):
    got = exported(PLAIN.run(A100, "fi_affinity", "env", *options, **launcher))
    assert got["UCX_NET_DEVICES"] == "mlx5_0:1"


def test_the_device_option_does_not_put_a_tasks_workers_on_one_nic():
    command = ["fi_affinity", "exec", "--device", "gpu:rank", "--"]
    assert PLAIN.run(A100, *command, "printenv", "UCX_NET_DEVICES").stdout == f"{ports(GPU_NICS)}\n"
    done = PLAIN.run(A100, *command, *eight_workers("fi_info -p verbs | grep -m1 -o 'mlx5.*'"),
                     **ONE_TASK)
    assert by_rank(done) == GPU_NICS


@pytest.mark.parametrize("outer, inner, nccl, ucx", [
    ("--per-node", "", NODE_LIST, ports(GPU_NICS)),
    ("--per-node", "--force", NODE_LIST, "mlx5_2:1"),
    ("--nccl-per-rank", "", "=mlx5_2:1", "mlx5_2:1"),
    ("--nccl-per-rank", "--nccl-per-node", NODE_LIST, "mlx5_2:1")])
def test_a_second_exec_keeps_the_first_ones_scope(outer, inner, nccl, ucx):
    done = PLAIN.run(A100, *f"fi_affinity exec {outer} -- env LOCAL_RANK=3 fi_affinity exec {inner}"
                     " -- printenv NCCL_IB_HCA UCX_NET_DEVICES".split())
    assert (done.stdout.split(), done.stderr) == ([nccl, ucx], "")


def test_a_second_exec_without_a_choice_withdraws_the_first_ones_pins(build):
    done = build.run(A100, "fi_affinity", "exec", "--", "fi_affinity", "exec", "--device", "gpu:9",
                     "--", "env", EP_NIC_NAME="mine")
    assert [line for line in done.stdout.splitlines()
            if line.startswith(("NCCL", "UCX", "NVSHMEM", "EP_", "NICAFF"))] == ["EP_NIC_NAME=mine"]


@pytest.mark.parametrize("arguments", [
    "env --nccl-per-rank --per-node", "exec --nccl-per-rank --nccl-per-node true",
    "env --format csh", "exec --format sh true"])
def test_options_that_do_not_fit_are_usage_errors(arguments):
    assert not PLAIN.run(A100, "fi_affinity", *arguments.split(), status=2).stdout


def test_a_shortage_ends_neither_the_job_nor_a_slurm_task(tmp_path):
    (tmp_path / "short.c").write_text(
        "#include <errno.h>\nint getifaddrs(void *all) { errno = EMFILE; return -1; }\n")
    cc(tmp_path / "short.so", "-shared", "-fPIC", tmp_path / "short.c")

    def run(command, status=0):
        done = PLAIN.run(A100, "fi_affinity", *command.split(), status=status,
                         LD_PRELOAD=tmp_path / "short.so")
        assert "Too many open files" in done.stderr
        return done.stdout

    assert run("env", status=1) == run("env --format slurm") == ""
    assert run("exec echo ran") == "ran\n"


@pytest.mark.parametrize("options, variables, notes", [
    ([], {"OMPI_MCA_mtl": "ofi"}, ["--limit 1"]),
    ([], {"OMPI_MCA_mtl": "^psm2,ofi", "FI_PROVIDER_PATH": "/nonexistent"}, []),
    (["--limit", 1], {"OMPI_MCA_mtl": "ofi"}, []),
    (["--limit", 1], {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER_PATH": "/nonexistent"},
     ["FI_PROVIDER_PATH"])])
def test_mpi_over_libfabric_is_told_what_it_lacks(options, variables, notes):
    done = PLAIN.run(A100, "fi_affinity", "exec", *options, "true", **variables)
    lines = done.stderr.splitlines()
    assert len(lines) == len(notes) and all(map(str.__contains__, lines, notes))


def test_a_signal_that_was_ignored_stays_so_for_the_job():
    script = "trap '' INT TERM; exec $0 grep SigIgn /proc/self/status"
    alone, wrapped = (PLAIN.run("nvidia-dgx-1", "sh", "-c", script, wrapper).stdout
                      for wrapper in ("env", "fi_affinity exec --"))
    assert wrapped == alone and int(alone.split()[1], 16)
