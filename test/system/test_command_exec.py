"""fi_affinity env and exec."""
import shlex

import pytest

from harness import PLAIN
from machines import A100

GPU_NICS = ["mlx5_1", "mlx5_0", "mlx5_3", "mlx5_2", "mlx5_7", "mlx5_6", "mlx5_9", "mlx5_8"]
ONE_TASK = {"SLURM_LOCALID": 0, "SLURM_STEP_ID": 0, "SLURM_STEP_TASKS_PER_NODE": "1(x4)"}


def exported(done):
    pairs = [shlex.split(line)[1].split("=", 1) for line in done.stdout.splitlines()]
    return {name: value for name, value in pairs if name != "NICAFF_PINNED"}


def eight_workers(command):
    """Stands in for torchrun."""
    return ["sh", "-c", "for rank in 0 1 2 3 4 5 6 7; do LOCAL_RANK=$rank LOCAL_WORLD_SIZE=8 "
            f"{command} | sed \"s/^/$rank /\" & done; wait"]


def by_rank(done):
    return [line.split(" ", 1)[1] for line in sorted(done.stdout.splitlines())]


def test_env_has_each_stacks_syntax_and_unit(build):
    assert exported(build.run(A100, "fi_affinity", "env", "--speed", "100", LOCAL_RANK=3)) == {
        "NCCL_IB_HCA": "=mlx5_2:1",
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
    assert (got["NCCL_IB_HCA"], got["NVSHMEM_HCA_LIST"]) == ("=mlx5_1:1,mlx5_0:1", "mlx5_1:1")
    assert got["FI_VERBS_NIC_AFFINITY_LIMIT"] == "2"


def test_a_variable_that_is_set_stays_unless_forced(build):
    command = ["--device", "gpu:0", "--", "printenv", "NCCL_IB_HCA", "UCX_NET_DEVICES"]
    done = build.run(A100, "fi_affinity", "exec", *command, NCCL_IB_HCA="mine")
    assert done.stdout == "mine\nmlx5_1:1\n"
    assert "NCCL_IB_HCA is already set" in done.stderr and len(done.stderr.splitlines()) == 1
    done = build.run(A100, "fi_affinity", "exec", "--force", *command, NCCL_IB_HCA="mine")
    assert (done.stdout, done.stderr) == ("=mlx5_1:1\nmlx5_1:1\n", "")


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
], ids=["srun", "shell", "batch-script", "gpus-per-task"])
def test_one_task_exports_the_nics_of_all_its_gpus(launcher):
    got = exported(PLAIN.run(A100, "fi_affinity", "env", CUDA_VISIBLE_DEVICES="2,6", **launcher))
    assert got["NCCL_IB_HCA"] == "=mlx5_3:1,mlx5_9:1"
    assert got["FI_VERBS_AFFINITY_DEVICE"] == "gpu:rank"
    assert not {"EP_NIC_NAME", "NVSHMEM_ENABLE_NIC_PE_MAPPING"} & got.keys()


def test_a_task_for_each_gpu_gets_one_nic():
    got = exported(PLAIN.run(A100, "fi_affinity", "env", SLURM_LOCALID=5, SLURM_NODEID=1,
                             SLURM_STEP_TASKS_PER_NODE="1,8"))
    assert got["NCCL_IB_HCA"] == "=mlx5_6:1"


def test_the_workers_of_one_task_get_their_own_nics_from_the_plugin():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--",
                     *eight_workers("fi_info -p verbs | grep -m1 -o 'mlx5.*'"), **ONE_TASK)
    assert by_rank(done) == GPU_NICS


@pytest.mark.parametrize("launcher", [ONE_TASK, {"SLURM_LOCALID": 0}], ids=["counted", "uncounted"])
def test_a_second_exec_gives_each_worker_its_own_nic(launcher):
    done = PLAIN.run(A100, "fi_affinity", "exec", "--",
                     *eight_workers("fi_affinity exec -- printenv NCCL_IB_HCA"), **launcher)
    assert by_rank(done) == [f"={nic}:1" for nic in GPU_NICS] and done.stderr == ""


def test_a_second_exec_keeps_what_the_user_set_in_between():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--", "env", "LOCAL_RANK=0", "NCCL_IB_HCA=mine",
                     "fi_affinity", "exec", "--", "printenv", "NCCL_IB_HCA", "UCX_NET_DEVICES")
    assert done.stdout == "mine\nmlx5_1:1\n"


def test_a_second_exec_keeps_the_first_ones_device():
    done = PLAIN.run(A100, "fi_affinity", "exec", "--device", "gpu:7", "--", "env", "LOCAL_RANK=0",
                     "fi_affinity", "exec", "--", "printenv", "NCCL_IB_HCA")
    assert done.stdout == "=mlx5_8:1\n"


def test_a_map_is_still_found_after_the_command_changes_directory(tmp_path):
    (tmp_path / "map").write_text("gpu:0 mlx5_7\n")
    done = PLAIN.run(A100, "env", "-C", tmp_path, "fi_affinity", "exec", "--config", "map",
                     "--device", "gpu:0", "--", "env", "-C", "/", "fi_info", "-p", "verbs")
    assert done.stdout.splitlines()[2].split() == ["domain:", "mlx5_7"]


def test_nccl_per_node_gives_every_rank_one_list(build):
    got = exported(build.run(A100, "fi_affinity", "env", "--nccl-per-node", LOCAL_RANK=5,
                             CUDA_VISIBLE_DEVICES=5))
    assert got["NCCL_IB_HCA"] == "=" + ",".join(f"{nic}:1" for nic in GPU_NICS)
    assert got["UCX_NET_DEVICES"] == "mlx5_6:1"
