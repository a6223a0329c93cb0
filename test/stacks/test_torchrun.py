"""PyTorch's torchrun on a simulated DGX H100, alone and under Slurm."""
import pytest

from jobs import ALL, ENROOT, ONE_EACH, assert_one_nccl_list, assert_own_nics
from machines import H100_NICS

SRUN = "srun -n1 --gpus-per-node=8"
TORCHRUN = "torchrun --nproc-per-node 8 worker.py"


def around_exec(workers=8):
    return f"torchrun --nproc-per-node {workers} --no-python $EXEC $WORKER"


@pytest.mark.parametrize("script, gpus", [
    pytest.param(around_exec(), ONE_EACH, id="alone"),
    pytest.param(f"{SRUN} {around_exec()}", ONE_EACH, id="srun"),
    pytest.param(f"{SRUN} $EXEC {around_exec()}", ONE_EACH, id="exec-on-both-sides"),
    pytest.param(around_exec(4), ONE_EACH[:4], id="four-workers"),
    pytest.param(f"{SRUN} {around_exec(4)}", ONE_EACH[:4], id="srun-four-workers"),
])
def test_exec_inside_gives_each_worker_its_own_nic(launch, script, gpus):
    assert_own_nics(launch(script), gpus)


def test_exec_inside_gives_nccl_one_list(launch):
    assert_one_nccl_list(launch(around_exec()))


@pytest.mark.parametrize("script, prolog", [
    pytest.param(f"$EXEC {TORCHRUN}", False, id="alone"),
    pytest.param(f"{SRUN} $EXEC {TORCHRUN}", False, id="srun"),
    pytest.param(f"{SRUN} {ENROOT} $EXEC {TORCHRUN}", False, id="enroot"),
    pytest.param(f"{SRUN} {TORCHRUN}", True, id="task-prolog"),
])
def test_pins_from_outside_leave_each_worker_the_choice(launch, script, prolog):
    workers = launch(script, prolog=prolog)
    assert_own_nics(workers, [ALL] * 8)
    assert_one_nccl_list(workers)
    assert [worker.first_nic for worker in workers] == H100_NICS
