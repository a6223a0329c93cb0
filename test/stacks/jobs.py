"""Runs a job under real launchers on a simulated node, and reads what each worker was given."""
import json
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import PLAIN, TOP
from machines import H100_NICS
from stacks import NO_PLUGIN, PYTORCH, SLURM, without_nicaff

HERE = Path(__file__).resolve().parent
TASK_PROLOG = TOP / "examples/slurm-task-prolog"

# The GPUs of each worker.
ONE_EACH = [[gpu] for gpu in range(8)]
TWO_EACH = [[0, 1], [2, 3], [4, 5], [6, 7]]
ALL = list(range(8))

# As enroot's PyTorch hook sets it for each Slurm task, with no LOCAL_WORLD_SIZE.
ENROOT = "sh -c 'LOCAL_RANK=$SLURM_LOCALID exec \"$@\"' enroot"


def sbatch(options, script):
    """sbatch --wait would sleep for seconds between its looks."""
    return f"""sbatch {options} --output=batch.log --wrap {shlex.quote(script)}
        while [[ $(squeue --noheader) ]]; do sleep 0.1; done
        cat batch.log
        scontrol show job | grep -q JobState=COMPLETED"""


def ports(nics):
    return sorted(f"{nic}:1" for nic in nics)


@dataclass
class Worker:
    variables: dict
    first_nic: str  # in libfabric's list

    @property
    def rank(self):
        return [int(self.variables.get(name, 0)) for name in ("SLURM_LOCALID", "LOCAL_RANK")]

    def listed(self, variable, prefix=""):
        """The RDMA ports in a list.  UCX's may name interfaces too, which have no colon."""
        value = self.variables[variable]
        assert value.startswith(prefix)
        return sorted(item for item in value[len(prefix):].split(",") if ":" in item)


@dataclass
class Launcher:
    """In a script, $EXEC is fi_affinity exec with its options, and $WORKER the program."""
    node: Path
    folder: Path

    def run(self, name, script, prolog=False, **variables):
        folder = self.folder / name
        folder.mkdir()
        (folder / "worker.py").symlink_to(HERE / "worker.py")
        if prolog:
            (folder / "task-prolog").symlink_to(TASK_PROLOG)
        cluster = [HERE / "with-slurm", SLURM] if "srun" in script or "sbatch" in script else []
        if cluster and os.geteuid():
            pytest.skip("Slurm needs root: a user namespace refuses its setgroups()")
        done = PLAIN.run(self.node, "env", "-C", folder, f"TMPDIR={folder}",
                         HERE / "isolate", *cluster, "bash", "-euc", script,
                         HOME=folder, WORKER="/usr/bin/python3 worker.py",
                         PATH=f"{PLAIN.environment()['PATH']}:{PYTORCH}/bin", **variables)
        # pytest shows this when the test fails.
        print(f"$ {script}\n{done.stdout}{done.stderr}")
        return sorted((Worker(**json.loads(file.read_text()))
                       for file in folder.glob("worker-*.json")), key=lambda worker: worker.rank)

    def __call__(self, script, options="", prolog=False, **variables):
        """The workers by rank.  The job runs without nicaff first, and must lose none with it."""
        with without_nicaff():
            stock = self.run("stock", script, EXEC="", **variables, **NO_PLUGIN)
            assert {worker.first_nic for worker in stock} == {H100_NICS[0]}
        workers = self.run("pinned", script, prolog, EXEC=f"fi_affinity exec {options} --",
                           **variables)
        assert [worker.rank for worker in workers] == [worker.rank for worker in stock]
        return workers


def assert_own_nics(workers, gpus_of_workers):
    """Each worker has its GPUs' NICs and no others."""
    wanted = [[H100_NICS[gpu] for gpu in gpus] for gpus in gpus_of_workers]
    for variable in ("UCX_NET_DEVICES", "NVSHMEM_HCA_LIST"):
        assert [worker.listed(variable) for worker in workers] == list(map(ports, wanted))
    for worker, nics in zip(workers, wanted):
        assert worker.first_nic in nics
        assert worker.variables.get("EP_NIC_NAME") == (nics[0] if len(nics) == 1 else None)


def assert_one_nccl_list(workers, nics=H100_NICS):
    assert len({worker.variables["NCCL_IB_HCA"] for worker in workers}) == 1
    assert workers[0].listed("NCCL_IB_HCA", "=") == ports(nics)
