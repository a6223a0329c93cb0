"""Where scripts/test.sh --stacks puts the real programs, and what their tests share."""
import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import BUILD_DIR

CONDA = Path(os.environ.get("NICAFF_CONDA", BUILD_DIR / "conda")).resolve()
SLURM = Path(os.environ.get("NICAFF_SLURM", BUILD_DIR / "slurm")).resolve()
INTEL_MPI = CONDA / "impi"
MPICH = CONDA / "mpich"
OPEN_MPI = CONDA / "openmpi"
PYTORCH = CONDA / "pytorch"

NO_PLUGIN = {"FI_PROVIDER_PATH": "/nonexistent"}


@contextmanager
def without_nicaff():
    """Says of a failure in here that it is the rig's."""
    try:
        yield
    except AssertionError as error:
        pytest.fail(f"it fails even without nicaff: {error}")
