"""Debian's Slurm on a simulated DGX H100."""
import pytest

from harness import device_of
from jobs import (ALL, ENROOT, ONE_EACH, TWO_EACH, assert_one_nccl_list, assert_own_nics, ports,
                  sbatch)
from machines import H100_NICS, without

PER_NODE = "srun --ntasks-per-node=8 --gpus-per-node=8"
ONE_PER_TASK = "srun -n8 --gpus-per-task=1"
TWO_PER_TASK = "srun -n4 --gpus-per-task=2"
ONE_TASK = "srun -n1 --gpus-per-node=8"


# The plugin alone


@pytest.mark.parametrize("srun", [PER_NODE, ONE_PER_TASK])
def test_the_plugin_gives_each_task_its_own_nic(launch, srun):
    workers = launch(f"{srun} $WORKER", policy="auto", device="gpu:rank")
    assert [worker.first_nic for worker in workers] == H100_NICS


# exec


@pytest.mark.parametrize("script, gpus", [
    pytest.param(f"{PER_NODE} $EXEC $WORKER", ONE_EACH, id="gpus-per-node"),
    pytest.param(f"{ONE_PER_TASK} $EXEC $WORKER", ONE_EACH, id="one-per-task"),
    pytest.param(f"{TWO_PER_TASK} $EXEC $WORKER", TWO_EACH, id="two-per-task"),
    pytest.param(f"{ONE_TASK} $EXEC $WORKER", [ALL], id="one-task"),
    pytest.param(f"$EXEC {PER_NODE} $EXEC $WORKER", ONE_EACH, id="exec-on-both-sides"),
    pytest.param(sbatch("-n8 --gpus-per-node=8", "$EXEC $WORKER"), [ALL], id="batch-script"),
    pytest.param(sbatch("-n8 --gpus-per-node=8", "srun $EXEC $WORKER"), ONE_EACH, id="batch-step"),
    pytest.param(sbatch("-n4 --gpus-per-task=2", "srun $EXEC $WORKER"), TWO_EACH,
                 id="batch-step-two-per-task"),
    pytest.param(f"{PER_NODE} {ENROOT} $EXEC $WORKER", ONE_EACH, id="enroot"),
    pytest.param(f"{ONE_TASK} {ENROOT} $EXEC $WORKER", [ALL], id="enroot-one-task"),
])
def test_exec_gives_each_task_its_gpus_nics(launch, script, gpus):
    assert_own_nics(launch(script), gpus)


def test_naming_the_ranks_gpu_gives_a_task_that_ones_nic(launch):
    workers = launch("srun -n4 --gpus-per-node=8 $EXEC $WORKER", "--device gpu:rank")
    assert_own_nics(workers, ONE_EACH[:4])


@pytest.mark.parametrize("srun", [PER_NODE, ONE_PER_TASK])
@pytest.mark.parametrize("options", ["", "--nccl-per-node"])
def test_nccl_gets_one_list_for_the_node(launch, srun, options):
    assert_one_nccl_list(launch(f"{srun} $EXEC $WORKER", options))


def test_nccl_gets_a_list_for_each_rank_when_asked(launch):
    workers = launch(f"{PER_NODE} $EXEC $WORKER", "--nccl-per-rank")
    assert ([worker.variables["NCCL_IB_HCA"] for worker in workers]
            == [f"={nic}:1" for nic in H100_NICS])


def test_every_stack_gets_the_nodes_list_when_asked(launch):
    workers = launch(f"{PER_NODE} $EXEC $WORKER", "--per-node")
    assert_one_nccl_list(workers)
    for variable in ("UCX_NET_DEVICES", "NVSHMEM_HCA_LIST"):
        assert [worker.listed(variable) for worker in workers] == [ports(H100_NICS)] * 8


def with_second_ports(node):
    for name in H100_NICS:
        nic = device_of(node, name)
        *bridges, address = nic["path"]
        node["devices"].append({**nic, "name": f"{name}b", "netdev": f"{name}b",
                                "path": [*bridges, f"{address[:-1]}1"]})


def test_a_task_gets_both_ports_of_its_card(launch, derive):
    launch.node = derive(launch.node, with_second_ports)
    workers = launch(f"{PER_NODE} $EXEC $WORKER")
    cards = [[nic, f"{nic}b"] for nic in H100_NICS]
    assert [worker.listed("UCX_NET_DEVICES") for worker in workers] == list(map(ports, cards))
    assert ([worker.listed("NVSHMEM_HCA_LIST") for worker in workers]
            == [ports(card[:1]) for card in cards])
    assert_one_nccl_list(workers, sum(cards, []))


# The TaskProlog


@pytest.mark.parametrize("script", [
    pytest.param(f"{PER_NODE} $WORKER", id="gpus-per-node"),
    pytest.param(f"{ONE_PER_TASK} $WORKER", id="one-per-task"),
    # The prolog runs for the script too, and the step inherits what it set there.
    pytest.param(sbatch("-n8 --gpus-per-node=8", "srun $WORKER"), id="batch-step"),
    # The outer run sees one GPU, and sets variables that suit only a single NIC.
    pytest.param(f"CUDA_VISIBLE_DEVICES=3 $EXEC {PER_NODE} env -u CUDA_VISIBLE_DEVICES $WORKER",
                 id="after-exec"),
])
def test_the_task_prolog_gives_the_nodes_lists_and_turns_on_the_plugin(launch, script):
    workers = launch(script, prolog=True)
    assert_own_nics(workers, [ALL] * 8)
    assert_one_nccl_list(workers)
    assert [worker.first_nic for worker in workers] == H100_NICS


def test_exec_narrows_the_task_prologs_lists(launch):
    assert_own_nics(launch(f"{PER_NODE} $EXEC $WORKER", prolog=True), ONE_EACH)


def test_a_wrapper_may_pick_another_gpu_after_the_task_prolog(launch):
    wrapper = "sh -c 'CUDA_VISIBLE_DEVICES=$((7 - SLURM_LOCALID)) exec \"$@\"' wrapper"
    workers = launch(f"{PER_NODE} {wrapper} $WORKER", prolog=True)
    assert_own_nics(workers, [ALL] * 8)
    assert [worker.first_nic for worker in workers] == H100_NICS[::-1]


def test_a_step_may_opt_out_of_the_task_prolog(launch):
    script = sbatch("-n8 --gpus-per-node=8", "FI_VERBS_NIC_AFFINITY_POLICY=off srun $WORKER")
    for worker in launch(script, prolog=True):
        assert worker.first_nic == H100_NICS[0]
        assert not [name for name in worker.variables
                    if name.startswith(("NCCL", "UCX", "NVSHMEM", "EP_", "FI_VERBS_AFFINITY"))]


def test_the_task_prolog_leaves_the_users_choice(launch):
    workers = launch(f"{PER_NODE} $WORKER", prolog=True, NCCL_IB_HCA="^mlx5_1")
    assert {worker.variables["NCCL_IB_HCA"] for worker in workers} == {"^mlx5_1"}
    assert_own_nics(workers, [ALL] * 8)


def test_the_task_prolog_lets_a_job_run_without_nics_or_without_nicaff(launch, derive):
    # Slurm fails a task whose prolog does.
    launch.node = derive(launch.node, without("nic"))
    launch.run("pinned", f"{PER_NODE} true; {PER_NODE} --export=PATH=/nonexistent /bin/true",
               prolog=True)
