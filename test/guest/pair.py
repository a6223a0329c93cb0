"""Keeps two guests running, with cables between them and a shared folder."""
import os
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from guest import Guest, descriptor_for_qemu

NODES = [1, 2]

# GPU K shares a PCIe switch with rail K's NIC.
RAILS = ["rxe_nic0", "rxe_nic1"]

# One for each rail, and one for the management network.
CABLES = 3


def on_each_node(function):
    """Calls function(node) for both at once, and gives the results in order."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(function, NODES))


class Pair:
    """Boots at the first script, and again after one that took a node down."""

    def __init__(self, folder):
        self.shared = folder / "shared"
        self.shared.mkdir()
        self.guests = {}
        for node in NODES:
            (folder / f"node{node}").mkdir()
            self.guests[node] = Guest(folder / f"node{node}")

    def boot(self):
        self.stop()
        ends = {node: [] for node in NODES}
        for _ in range(CABLES):
            for node, end in zip(NODES, socket.socketpair()):
                with end:
                    ends[node].append(descriptor_for_qemu(end))
        try:
            on_each_node(lambda node: self.guests[node].boot(
                ends[node], GUEST_NODE=str(node), GUEST_SHARED=str(self.shared),
                GUEST_CABLE_FDS=" ".join(map(str, ends[node]))))
        finally:
            for descriptor in sum(ends.values(), []):
                os.close(descriptor)

    def stop(self):
        on_each_node(lambda node: self.guests[node].stop())

    def run(self, script, **arguments):
        """Guest.run() on both nodes at once; gives the two results.

        $NODE is 1 or 2, and $JOB a new folder that both share.  The script may be a function of
        the node's number.
        """
        if not all(guest.process for guest in self.guests.values()):
            self.boot()
        job = Path("/run/shared", Path(tempfile.mkdtemp(dir=self.shared)).name)
        return on_each_node(lambda node: self.guests[node].run(
            script(node) if callable(script) else script,
            **{"NODE": node, "JOB": job, "FI_PROVIDER": "verbs,ofi_rxm", **arguments}))
