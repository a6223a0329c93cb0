"""fi_affinity env and exec."""
import re

import pytest

from harness import PLAIN
from machines import A100, H100, H100_NICS, with_driver, with_roce_rails
from pinned import exported, pins, ports, without_interfaces
from probe import answers_of, cc, library, program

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
        "EP_NIC_NAME": "mlx5_2",
        "EP_OVERRIDE_RDMA_GBS": "12.5",
        "FI_VERBS_NIC_AFFINITY_POLICY": "auto",
        "FI_VERBS_AFFINITY_DEVICE": "gpu:rank",
        "FI_VERBS_NIC_SPEED": "100",
    }


def test_a_limit_gives_a_rank_several_nics():
    got = exported(PLAIN.run(A100, "fi_affinity", "env", "--limit", "2", "--device", "gpu:0"))
    assert (got["UCX_NET_DEVICES"], got["NVSHMEM_HCA_LIST"]) == ("mlx5_1:1,mlx5_0:1", "mlx5_1:1")
    assert got["FI_VERBS_NIC_AFFINITY_LIMIT"] == "2"


def test_a_variable_that_is_set_stays_unless_forced(build):
    command = ["--device", "gpu:0", "--", "printenv", "NCCL_IB_HCA", "NVSHMEM_HCA_LIST"]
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
    assert "EP_NIC_NAME" not in got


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
                     *eight_workers("fi_affinity exec -- printenv NVSHMEM_HCA_LIST"), **launcher)
    assert by_rank(done) == [f"{nic}:1" for nic in GPU_NICS] and done.stderr == ""


def test_a_second_exec_keeps_what_the_user_set_in_between():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--", "env", "LOCAL_RANK=0", "NCCL_IB_HCA=mine",
                     "fi_affinity", "exec", "--", "printenv", "NCCL_IB_HCA", "NVSHMEM_HCA_LIST")
    assert done.stdout == "mine\nmlx5_1:1\n"


def test_a_second_exec_keeps_the_first_ones_device():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--device", "gpu:7", "--", "env", "LOCAL_RANK=0",
                     "fi_affinity", "exec", "--", "printenv", "NVSHMEM_HCA_LIST")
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
    assert pins(A100, "--device", "gpu:rank")["UCX_NET_DEVICES"] == ports(GPU_NICS)
    done = PLAIN.run(A100, *command, *eight_workers("fi_info -p verbs | grep -m1 -o 'mlx5.*'"),
                     **ONE_TASK)
    assert by_rank(done) == GPU_NICS


@pytest.mark.parametrize("outer, inner, nccl, nvshmem", [
    ("--per-node", "", NODE_LIST, ports(GPU_NICS)),
    ("--per-node", "--force", NODE_LIST, "mlx5_2:1"),
    ("--nccl-per-rank", "", "=mlx5_2:1", "mlx5_2:1"),
    ("--nccl-per-rank", "--nccl-per-node", NODE_LIST, "mlx5_2:1")])
def test_a_second_exec_keeps_the_first_ones_scope(outer, inner, nccl, nvshmem):
    done = PLAIN.run(A100, *f"fi_affinity exec {outer} -- env LOCAL_RANK=3 fi_affinity exec {inner}"
                     " -- printenv NCCL_IB_HCA NVSHMEM_HCA_LIST".split())
    assert (done.stdout.split(), done.stderr) == ([nccl, nvshmem], "")


def test_a_second_exec_without_a_choice_withdraws_the_first_ones_pins(build):
    done = build.run(A100, "fi_affinity", "exec", "--", "fi_affinity", "exec", "--device", "gpu:9",
                     "--", "env", EP_NIC_NAME="mine")
    assert [line for line in done.stdout.splitlines()
            if line.startswith(("NCCL", "UCX", "NVSHMEM", "EP_", "NICAFF"))] == ["EP_NIC_NAME=mine"]


@pytest.mark.parametrize("arguments", [
    "env --nccl-per-rank --per-node", "exec --nccl-per-rank --nccl-per-node true",
    "env --format csh", "exec --format sh true", "exec --provider tcp true"])
def test_options_that_do_not_fit_are_usage_errors(arguments):
    assert not PLAIN.run(A100, "fi_affinity", *arguments.split(), status=2).stdout


# The plugin's own rules

FIRST_NIC = "fi_info -p verbs | grep -m1 -o 'mlx5.*'"


def test_exec_does_not_spread_the_ranks_over_rails_that_are_apart(derive):
    node = derive(H100, with_roce_rails(28, routed=False))
    done = PLAIN.run(node, *eight_workers(f"fi_affinity exec -- {FIRST_NIC}"))
    assert by_rank(done) == ["mlx5_0"] * 8 and done.stderr.count("cannot reach") == 1
    done = PLAIN.run(node, *eight_workers(f"fi_affinity exec --rails connected -- {FIRST_NIC}"))
    assert by_rank(done) == H100_NICS


@pytest.mark.parametrize("variables, wanted", [
    ({"MPI_LOCALRANKID": 7}, ["mlx5_11"]),
    ({"MPI_LOCALRANKID": 7, "LOCAL_RANK": 0, "LOCAL_WORLD_SIZE": 8}, ["mlx5_11"]),
    ({"MPI_LOCALRANKID": 7, "cpus": "0-55"}, H100_NICS[:4])], ids=["plain", "stale", "far"])
def test_mpi_gets_the_same_nic_under_exec_as_under_the_site_file(variables, wanted):
    steps = [program(PLAIN, "caller"), f"ask-through {library('libmpi.so.40')}", "list"]
    [wrapped] = answers_of(PLAIN.run(H100, "fi_affinity", "exec", *steps, **variables))
    [alone] = answers_of(PLAIN.run(H100, *steps, policy="auto", device="gpu:rank", **variables))
    assert wrapped.nics() == alone.nics() == [wrapped.first] and wrapped.first in wanted


def test_without_a_rank_the_plugin_and_the_pins_break_a_tie_alike():
    done = PLAIN.run(H100, "sh", "-c", 'for _ in 1 2 3 4 5 6; do fi_affinity exec --device cpu '
                     'sh -c "$0"; done', "printenv EP_NIC_NAME; exec fi_info -p verbs")
    pairs = re.findall(r"^(mlx5_\d+)\n.*\n.*\n +domain: (.*)", done.stdout, re.M)
    assert len(pairs) == 6 and all(pinned == first for pinned, first in pairs)


@pytest.mark.parametrize("launcher", [
    {"OMPI_COMM_WORLD_LOCAL_RANK": 3, "OMPI_COMM_WORLD_LOCAL_SIZE": 8}, {"MPI_LOCALRANKID": 3},
    {"SLURM_LOCALID": 3, "SLURM_STEP_TASKS_PER_NODE": 8}], ids=["open-mpi", "hydra", "slurm"])
def test_a_stale_local_rank_changes_no_pin(launcher):
    assert pins(A100, LOCAL_RANK=0, **launcher) == pins(A100, **launcher)
    assert pins(A100, **launcher)["UCX_NET_DEVICES"] == "mlx5_2:1"
    worker = pins(A100, LOCAL_RANK=0, LOCAL_WORLD_SIZE=2, **launcher)
    assert worker["UCX_NET_DEVICES"] == "mlx5_1:1"


# A TaskProlog


def test_a_wrapper_after_the_task_prolog_still_picks_the_gpu(build, derive):
    done = build.run(derive(H100, with_driver()), "sh", "-c", f"""
        eval "$(fi_affinity env --format slurm)"
        export CUDA_VISIBLE_DEVICES=7
        echo $NCCL_IB_HCA $UCX_NET_DEVICES $NVSHMEM_HCA_LIST $EP_NIC_NAME
        {FIRST_NIC}
        fi_affinity exec printenv NVSHMEM_HCA_LIST""", SLURM_LOCALID=0, SLURM_STEP_TASKS_PER_NODE=8)
    nccl, ucx, nvshmem, first, inner = done.stdout.split()
    assert nccl[1:] == without_interfaces(ucx) == nvshmem == ports(H100_NICS)
    assert (first, inner) == ("mlx5_11", "mlx5_11:1")


def test_the_task_prolog_obeys_a_device_option():
    got = pins(A100, "--format", "slurm", "--device", "gpu:rank", SLURM_LOCALID=3)
    assert got["UCX_NET_DEVICES"] == got["NVSHMEM_HCA_LIST"] == "mlx5_2:1"


# When things go wrong


@pytest.fixture
def getifaddrs(tmp_path):
    """getifaddrs(BODY): a library to preload, for a call that every choice makes."""
    def build(body):
        (tmp_path / "preload.c").write_text(
            "#include <errno.h>\n#include <signal.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
            f"int getifaddrs(void *all) {{ {body}; return -1; }}\n")
        cc(tmp_path / "preload.so", "-shared", "-fPIC", tmp_path / "preload.c")
        return tmp_path / "preload.so"
    return build


@pytest.mark.parametrize("body, message", [
    ("errno = EMFILE", "Too many open files"), ("errno = ENOMEM", "out of memory"),
    ("raise(SIGKILL)", "nothing is pinned"), ("exit(0)", "nothing is pinned")])
def test_no_failure_ends_the_job_or_a_slurm_task(getifaddrs, body, message):
    preload = getifaddrs(body)

    def run(command, status=0):
        done = PLAIN.run(A100, "fi_affinity", *command.split(), status=status, LD_PRELOAD=preload)
        assert message in done.stderr
        return done.stdout

    assert run("env", status=1) == run("env --format slurm") == ""
    assert run("exec echo ran") == "ran\n"


def test_a_job_that_is_cancelled_while_exec_starts_does_not_run(getifaddrs):
    done = PLAIN.run(A100, "sh", "-c", "fi_affinity exec echo ran; echo $?",
                     IPATH_NO_BACKTRACE=None,
                     LD_PRELOAD=getifaddrs("kill(getppid(), SIGTERM); _exit(0)"))
    assert done.stdout == "143\n"


def test_a_warning_into_a_broken_pipe_does_not_end_the_job():
    script = """import os, subprocess
reader, writer = os.pipe()
os.close(reader)
subprocess.run(["fi_affinity", "exec", "printenv", "EP_NIC_NAME"], stderr=writer, check=True)"""
    done = PLAIN.run(A100, "python3", "-c", script, device="gpu:0", NCCL_IB_HCA="mine")
    assert done.stdout == "mlx5_1\n"


def test_the_job_gets_the_signals_that_exec_got():
    script = ("exec env --ignore-signal=INT,TERM,CHLD --block-signal=USR1 $0 "
              "grep -E 'Sig(Ign|Blk|Pnd)|ShdPnd' /proc/self/status")
    alone, wrapped = (PLAIN.run("nvidia-dgx-1", "sh", "-c", script, wrapper)
                      for wrapper in ("env", "fi_affinity exec --"))
    assert (wrapped.stdout, wrapped.stderr) == (alone.stdout, "") and "14002\n" in alone.stdout
