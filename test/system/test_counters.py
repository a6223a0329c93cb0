"""Each driver's byte counters, and those of a device with two ports."""
import json

import pytest

from harness import NODE_FILES, PLAIN
from machines import with_nics

CARD = NODE_FILES["connectx3-both-ports-up"]


def count(node, steps):
    """What traffic reports when each file below the NIC's ports grows by so much."""
    start = "".join(f"mkdir -p $(dirname {file}); echo 7 > {file};" for file in steps)
    job = "".join(f"echo {7 + step} > {file};" for file, step in steps.items())
    done = PLAIN.run(node, "sh", "-ec", "cd /sys/class/infiniband/mlx4_0/ports;" + start
                     + 'fi_affinity traffic --json --output /dev/stdout -- sh -ec "$0"',
                     job, writable=True)
    [nic] = json.loads(done.stdout)["nics"]
    return nic["counters"], nic["unit"], nic["sent"], nic["received"]


@pytest.mark.parametrize("steps", [
    {"tx_rdma_ucast_bytes": 300, "rx_rdma_ucast_bytes": 50},
    {"ip4OutOctets": 100, "ip6OutOctets": 200, "ip4InOctets": 20, "ip6InOctets": 30},
    {"tx_bytes_cnt": 300, "rx_bytes_cnt": 50},
    {"hw_tx_bytes_cnt": 300, "hw_rx_bytes_cnt": 50},
], ids=["ionic", "irdma", "erdma", "erdma-vendor"])
def test_a_drivers_own_counters_give_bytes(steps):
    assert count(CARD, {f"1/hw_counters/{name}": step for name, step in steps.items()}) == (
        "exact", "bytes", 300, 50)


def test_the_active_ports_are_summed_and_each_may_stop_or_reset(derive):
    def words(second_sent):
        return {"1/counters/port_xmit_data": 10, "1/counters/port_rcv_data": 1,
                "2/counters/port_xmit_data": second_sent, "2/counters/port_rcv_data": 2}

    node = derive(CARD, with_nics(mlx4_0={"second_port": True}))
    assert count(node, words(20)) == ("exact", "bytes", 120, 12)
    assert count(node, words(2**32 - 8))[0] == "stopped"
    assert count(node, words(-5))[0] == "reset"
