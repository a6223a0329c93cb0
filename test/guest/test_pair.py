"""Jobs of four ranks between two guests: what passes on stock must pass with the site file."""
import re

import pytest

from guest import MPICH, NO_PLUGIN, SCRIPT_LIMIT, carriers_in
from networks import FLAT, ISOLATED, ROUTED
from pair import RAILS

pytestmark = pytest.mark.xdist_group("guest")

ONE_RAIL = [RAILS[0]] * 4
BOTH_RAILS = RAILS * 2


def run_job(pair, programs, seconds=SCRIPT_LIMIT // 3, **variables):
    """Gives the NIC of each rank that passed, and each node's lines of standard error."""
    results = pair.run(f"""cd $JOB
        for rank in 0 1; do
            LOCAL_RANK=$rank '{programs}/all_to_all' $((2 * (NODE - 1) + rank)) {seconds} &
        done
        wait""", **variables)
    passed = sorted(line.split() for done in results for line in done.stdout.splitlines())
    return [nic for _, nic in passed], [done.stderr.splitlines() for done in results]


@pytest.mark.parametrize("network", [ISOLATED, FLAT.with_sysctls(arp_ignore=1)],
                         ids=["isolated", "flat"])
def test_ranks_that_are_forced_apart_fail(pair, programs, network):
    network.build(pair)
    assert run_job(pair, programs, **NO_PLUGIN) == (ONE_RAIL, [[], []])
    nics, errors = run_job(pair, programs, seconds=5, policy="auto", device="gpu:rank",
                           FI_VERBS_NIC_AFFINITY_RAILS="connected")
    assert nics == []
    assert re.search("timed out", "".join(errors[0]))


# MPI

# The launcher's ssh.  It leaves the command for node 2, and lasts as long as that does.
REMOTE_SHELL = """#!/bin/sh
shift
echo "$*" >$JOB/draft
mv $JOB/draft $JOB/command
until test -e $JOB/ended; do sleep 0.5; done"""

FAR_END = """until test -e $JOB/command; do sleep 0.5; done
    trap 'touch $JOB/ended' EXIT
    bash $JOB/command"""

# None of these options is for nicaff.  They pick libfabric and the management network.
HOSTS = "node1:2,192.0.2.2:2"
LAUNCHERS = {
    "openmpi": f"""mpirun.openmpi --allow-run-as-root --leave-session-attached -H {HOSTS} \\
        --mca plm_rsh_agent $JOB/remote --mca oob_tcp_if_include nic2 --bind-to none \\
        --mca pml cm --mca mtl ofi --mca btl self --mca osc pt2pt --mca mpi_yield_when_idle 1""",
    "mpich": f"""MPIR_CVAR_CH4_NETMOD=ofi MPIR_CVAR_NOLOCAL=1 '{MPICH}/bin/mpiexec' \\
        -hosts {HOSTS} -launcher rsh -launcher-exec $JOB/remote -iface nic2""",
}


def run_mpi(pair, programs, mpi, **variables):
    """Gives the NIC that carried each rank's message, and the launcher's standard error."""
    launch = f"""cd $JOB
        echo '{REMOTE_SHELL}' >remote
        chmod +x remote
        {LAUNCHERS[mpi]} -n 4 '{programs / mpi}'"""
    done, _ = pair.run(lambda node: launch if node == 1 else FAR_END, **variables)
    return carriers_in(done.stdout), done.stderr


@pytest.mark.skipif(not MPICH, reason="NICAFF_MPICH is not set")
def test_mpich_passes_on_isolated_rails(pair, programs):
    ISOLATED.build(pair)
    assert run_mpi(pair, programs, "mpich", **NO_PLUGIN)[0] == ONE_RAIL


def test_open_mpi_uses_both_routed_rails(pair, programs):
    ROUTED.build(pair)
    assert run_mpi(pair, programs, "openmpi", policy="auto", device="gpu:rank",
                   limit=1)[0] == BOTH_RAILS
