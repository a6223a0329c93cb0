"""Where scripts/test.sh --stacks puts the real programs, and what their tests share."""
import os
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import BUILD_DIR

CONDA = Path(os.environ.get("NICAFF_CONDA", BUILD_DIR / "conda")).resolve()
SLURM = Path(os.environ.get("NICAFF_SLURM", BUILD_DIR / "slurm")).resolve()
INTEL_MPI = CONDA / "impi"
MPICH = CONDA / "mpich"
NCCL = CONDA / "nccl"
OPEN_MPI = CONDA / "openmpi"
PYTORCH = CONDA / "pytorch"

NO_PLUGIN = {"FI_PROVIDER_PATH": "/nonexistent"}
PACKETS_PER_MIB = 1024


@contextmanager
def without_nicaff():
    """Says of a failure in here that it is the rig's."""
    try:
        yield
    except AssertionError as error:
        pytest.fail(f"it fails even without nicaff: {error}")


def carriers(done):
    """For each of four ranks, the devices that carried its 1 MiB, joined by "+"."""
    nics = [[], [], [], []]
    for rank, nic, packets in re.findall(r"^(\d) (\S+) (\d+)$", done.stdout, re.M):
        # UCX stripes over two devices.  The others send a few acknowledgements.
        if int(packets) >= PACKETS_PER_MIB // 4:
            nics[int(rank)].append(nic)
    assert all(nics)
    return ["+".join(names) for names in nics]
