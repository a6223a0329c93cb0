"""fi_affinity reach between two guests, on faults that no single node can see."""
import json
from dataclasses import replace

import pytest

from networks import FLAT, ISOLATED, ROUTED
from pair import RAILS

pytestmark = pytest.mark.xdist_group("guest")

# A run that passes ends by itself.  One that fails lasts as long as its timeout.
AMPLE, BRIEF = 90, 15

ONE_SUBNET = FLAT.with_sysctls(arp_ignore=1, accept_local=1)
COUNTER = f"/sys/class/infiniband/{RAILS[0]}/ports/1/hw_counters/sent_pkts"

# Each node starts when the other is ready, since a loaded host may hold one back.
REACH = """touch $JOB/ready$NODE
    until test -e $JOB/ready$((3 - NODE)); do sleep 0.1; done
    fi_affinity reach --json --nodes 'node[1-2]'"""


def reach(pair, status, seconds=BRIEF, folder="$JOB", **variables):
    """Gives the verdict and the findings of the one report."""
    results = pair.run(f"{REACH} --timeout {seconds} {folder}", status=status, **variables)
    assert [done.stderr for done in results] == ["", ""]
    return summary("".join(done.stdout for done in results))


def summary(output):
    report = json.loads(output)
    return report["verdict"], [(each["id"], each["node"], each["nic"])
                               for each in report["findings"]]


def test_routed_rails_are_connected(pair, site, libfabric):
    ROUTED.build(pair)
    assert reach(pair, 0, AMPLE, **site, limit=1, FI_UNIVERSE_SIZE=None,
                 LD_LIBRARY_PATH=libfabric) == ("connected", [])


def test_gateways_that_do_not_forward_leave_them_isolated(pair):
    replace(ROUTED, forwarding=False).build(pair)
    assert reach(pair, 0) == ("isolated", [("rails-apart", "node1", RAILS[0]),
                                           ("rails-apart", "node2", RAILS[0])])


def test_siblings_that_refuse_each_other_are_isolated(pair):
    ONE_SUBNET.with_sysctls(accept_local=0).build(pair)
    assert reach(pair, 0) == ("isolated", [("siblings-apart", "node1", RAILS[0]),
                                           ("siblings-apart", "node2", RAILS[0])])


def test_a_dead_switch_port_is_named(pair):
    # Two nodes alone cannot tell which end of an isolated rail is dead.
    replace(ISOLATED, switch=("link set port21 nomaster",)).build(pair)
    assert reach(pair, 1) == ("failed", [("dead-link", "node1", RAILS[1]),
                                         ("dead-link", "node2", RAILS[1])])


def test_crossed_cables_are_named(pair):
    replace(ROUTED, segments=((10, 21), (11, 20))).build(pair)
    assert reach(pair, 1) == ("failed", [("crossed-cables", "node2", nic) for nic in RAILS])


def test_a_nic_with_another_mtu_is_named(pair):
    ONE_SUBNET.build(pair)
    pair.guests[2].run("ip link set nic1 mtu 1000")
    assert reach(pair, 1) == ("failed", [("other-mtu", "node2", RAILS[1])])


def test_a_switch_port_with_another_mtu_is_named(pair):
    replace(ONE_SUBNET, switch=("link set port10 mtu 1000",)).build(pair)
    assert reach(pair, 1) == ("failed", [("large-messages-lost", "node1", RAILS[0])])


def test_a_killed_node_is_named_and_spoils_no_later_run(pair):
    # Node 1 comes last, and so reports.  Gateways that do not forward keep the probe going.
    replace(ROUTED, forwarding=False).build(pair)
    folder = "/run/shared/twice"
    command = f"fi_affinity reach --json --nodes 2 --timeout {BRIEF} {folder}"
    scripts = {1: f"""until test -e {folder}/reach.token; do sleep 0.1; done
                      {command}""",
               2: f"""before=$(cat {COUNTER})
                      {command} &
                      while test $(cat {COUNTER}) = $before; do sleep 0.3; done
                      kill -KILL $!
                      exit 1"""}
    survivor, _ = pair.run(scripts.get, status=1)
    assert summary(survivor.stdout) == ("failed", [("silent-node", "node2", None)])

    ROUTED.build(pair)
    assert reach(pair, 0, AMPLE, folder) == ("connected", [])
