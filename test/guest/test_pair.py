"""Jobs of four ranks between two guests: what passes on stock must pass with the site file."""
import re

import pytest

from guest import MPICH, NO_PLUGIN, SCRIPT_LIMIT, carriers_in
from networks import (FLAT, FLAT_WITH_SOURCE_RULES, GATEWAYS_WITHOUT_ROUTES, ISOLATED,
                      RIGHT_NIC_ANSWERS, ROUTED)
from pair import RAILS

pytestmark = pytest.mark.xdist_group("guest")

ONE_RAIL = [RAILS[0]] * 4
BOTH_RAILS = RAILS * 2
SILENCE = [[], []]

CONNECTED = {
    "one-subnet": FLAT.with_sysctls(arp_ignore=1, accept_local=1),
    "loose-rp-filter": FLAT.with_sysctls(arp_ignore=2, accept_local=1, rp_filter=2),
    "arp-filter-with-source-rules": FLAT_WITH_SOURCE_RULES.with_sysctls(arp_filter=1,
                                                                        accept_local=1),
    "routed": ROUTED,
}
APART = {
    "kernel-defaults": FLAT.with_commands(*RIGHT_NIC_ANSWERS),
    "arp-ignore-alone": FLAT.with_sysctls(arp_ignore=1),
    "strict-rp-filter": FLAT.with_sysctls(arp_ignore=1, accept_local=1, rp_filter=1),
    "arp-filter": FLAT.with_sysctls(arp_filter=1, accept_local=1),
    "no-routes": GATEWAYS_WITHOUT_ROUTES,
    "routed-without-accept-local": ROUTED.with_sysctls(accept_local=0),
}


def run_job(pair, programs, seconds=SCRIPT_LIMIT // 3, **variables):
    """Gives the NIC of each rank that passed, and each node's lines of standard error."""
    results = pair.run(f"""ip neighbour flush all
        cd $JOB
        for rank in 0 1; do
            LOCAL_RANK=$rank '{programs}/all_to_all' $((2 * (NODE - 1) + rank)) {seconds} &
        done
        wait""", **variables)
    passed = sorted(line.split() for done in results for line in done.stdout.splitlines())
    return [nic for _, nic in passed], [done.stderr.splitlines() for done in results]


def follow(pair, warning):
    """Does on both nodes what a warning's remedy says, and no more."""
    remedy = warning.split("; ", 1)[1]
    if "add a route" in remedy:
        pair.run("""ip route add 10.0.1.0/24 via 10.0.0.254 dev nic0 metric 1
            ip route add 10.0.0.0/24 via 10.0.1.254 dev nic1 metric 1""")
    places = ["nic0", "nic1", *re.findall(r"for (all)\b", remedy)]
    pair.run("\n".join(f"echo {value} >/proc/sys/net/ipv4/conf/{place}/{name}"
                       for name, value in re.findall(r"\b([a-z_]+)=(\d)", remedy)
                       for place in places))


@pytest.mark.parametrize("network", CONNECTED)
def test_rails_that_connect_are_both_used(pair, programs, site, network):
    CONNECTED[network].build(pair)
    assert run_job(pair, programs, **site, **NO_PLUGIN) == (ONE_RAIL, SILENCE)
    assert run_job(pair, programs, **site) == (BOTH_RAILS, SILENCE)


@pytest.mark.parametrize("network", APART)
def test_rails_that_are_apart_get_one_list_and_a_remedy(pair, programs, site, network):
    APART[network].build(pair)
    assert run_job(pair, programs, **site, **NO_PLUGIN) == (ONE_RAIL, SILENCE)

    # Routed Soft-RoCE needs the sysctls too, which the second warning names.
    for _ in range(2 if network == "no-routes" else 1):
        nics, warnings = run_job(pair, programs, **site)
        assert nics == ONE_RAIL
        assert [len(lines) for lines in warnings] == [1, 1]
        follow(pair, warnings[0][0])
    assert run_job(pair, programs, **site) == (BOTH_RAILS, SILENCE)


@pytest.mark.parametrize("network", ["arp-ignore-alone", "no-routes"])
def test_ranks_fail_if_spread_over_rails_that_are_apart(pair, programs, site, network):
    APART[network].build(pair)
    nics, errors = run_job(pair, programs, seconds=5, **site,
                           FI_VERBS_NIC_AFFINITY_RAILS="connected")
    assert nics == []
    assert "timed out" in "".join(errors[0])


def test_a_site_that_knows_its_rails_to_be_isolated_gets_no_warning(pair, programs, site):
    ISOLATED.build(pair)
    assert run_job(pair, programs, **site,
                   FI_VERBS_NIC_AFFINITY_RAILS="isolated") == (ONE_RAIL, SILENCE)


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
def test_mpich_passes_on_isolated_rails(pair, programs, site):
    ISOLATED.build(pair)
    assert run_mpi(pair, programs, "mpich", **site, **NO_PLUGIN)[0] == ONE_RAIL
    nics, errors = run_mpi(pair, programs, "mpich", **site)
    assert nics == ONE_RAIL
    assert errors.count("cannot reach") == 2


def test_open_mpi_uses_both_routed_rails(pair, programs, site):
    ROUTED.build(pair)
    # On stock it spreads the ranks by itself, which must not be undone.
    assert set(run_mpi(pair, programs, "openmpi", **site, **NO_PLUGIN)[0]) == set(RAILS)
    nics, errors = run_mpi(pair, programs, "openmpi", **site)
    assert nics == BOTH_RAILS
    assert "cannot reach" not in errors
