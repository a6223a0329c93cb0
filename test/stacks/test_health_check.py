"""The example health check, as Debian's slurmd runs it."""
import os
import shlex

import pytest

from harness import PLAIN, TEST
from machines import H100, with_driver, with_nics
from stacks import SLURM

EXAMPLE = PLAIN.prefix / "share/doc/nicaff/examples/slurm-health-check"

# slurmd gives its program no variables but its own, and nothing here is in a usual place.
SCRIPT = f"""
{{
    echo '#!/bin/sh'
    for name in PATH LD_LIBRARY_PATH LD_PRELOAD SLURM_CONF; do
        echo "export $name='${{!name}}'"
    done
    echo {shlex.quote(str(EXAMPLE))}
    echo "touch $PWD/ran"
}} >program
chmod +x program
printf 'HealthCheckProgram=%s\\nHealthCheckInterval=1\\n' "$PWD/program" >>"$SLURM_CONF"
scontrol reconfigure
until [[ -e ran ]]; do sleep 0.1; done
sinfo --noheader --format='%T %E'
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="Slurm needs root")
@pytest.mark.parametrize("up, state", [
    (True, "idle none"),
    (False, "drained nicaff: nearest-nic-down: mlx5_4, a nearest NIC of GPU 0000:52:00.0, is down"),
], ids=["sound", "faulty"])
def test_slurm_drains_a_faulty_node_alone(derive, tmp_path, up, state):
    def edit(node):
        with_driver()(node)
        with_nics(mlx5_4={"up": up})(node)
    done = PLAIN.run(derive(H100, edit), "env", "-C", tmp_path, TEST / "stacks/isolate",
                     TEST / "stacks/with-slurm", SLURM, "bash", "-euc", SCRIPT)
    assert done.stdout.strip() == state
