"""Keeps one guest running, and runs shell scripts in it."""
import fcntl
import json
import os
import re
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from harness import PLAIN, SETTINGS

HERE = Path(__file__).resolve().parent
MPICH = Path(os.environ["NICAFF_MPICH"]).resolve() if os.environ.get("NICAFF_MPICH") else None

# The machine that run-guest builds: each GPU in PCI order, and the NIC on its switch.
GPUS = ["0000:43:00.0", "0000:47:00.0", "0000:83:00.0", "0000:87:00.0"]
OWN_NICS = ["rxe_nic2", "rxe_nic0", "rxe_nic3", "rxe_nic1"]
BOND = "rxe_bond0"

NO_PLUGIN = {"FI_PROVIDER_PATH": "/nonexistent"}

# RoCE's path MTU on an interface with the usual 1500 bytes.
PACKETS_PER_MIB = 1024

# In seconds.  They only end a hang, so they are many times what a busy host needs.
BOOT_LIMIT = 600
SCRIPT_LIMIT = 300
REPLY_LIMIT = 60
LIFE_LIMIT = 3600


def carriers_in(output):
    """From take_turns: for each of four ranks, the one device that carried its 1 MiB."""
    # The other devices send a few acknowledgements.
    carriers = sorted((int(rank), nic)
                      for rank, nic, packets in re.findall(r"^(\d) (\S+) (\d+)$", output, re.M)
                      if int(packets) >= PACKETS_PER_MIB)
    assert [rank for rank, _ in carriers] == [0, 1, 2, 3]
    return [nic for _, nic in carriers]


def descriptor_for_qemu(file):
    """A copy of a file's descriptor, clear of those up to 4, which run-guest uses."""
    return fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, 5)


@dataclass
class Result:
    status: Optional[int]  # None after the time limit
    stdout: str
    stderr: str


class Guest:
    """Boots at the first script, and again after one that took the guest down."""

    def __init__(self, folder):
        self.console = folder / "console.log"
        self.output = folder / "run-guest.log"
        self.process = None
        self.boot_failure = None

    def boot(self, descriptors=(), **variables):
        """Starts run-guest, with these descriptors and variables beside the usual ones."""
        assert not self.boot_failure, self.boot_failure
        self.socket, far_end = socket.socketpair()
        with far_end, self.output.open("w") as output:
            fd = descriptor_for_qemu(far_end)
            self.process = subprocess.Popen(
                [HERE / "run-guest", "/usr/bin/python3", "-I", HERE / "agent.py"],
                env={**os.environ, "GUEST_SOCKET_FD": str(fd), "GUEST_LOG": str(self.console),
                     "GUEST_TIMEOUT": str(LIFE_LIMIT), **variables},
                cwd="/", pass_fds=[fd, *descriptors], stdin=subprocess.DEVNULL, stdout=output,
                stderr=output)
            os.close(fd)
        self.replies = self.socket.makefile()
        try:
            self.ask("true", {"PATH": os.defpath}, BOOT_LIMIT)
        except AssertionError as failure:
            self.boot_failure = f"the guest did not boot: {failure}"
            raise

    def stop(self):
        """The agent ends when its socket closes, and the guest with it."""
        if not self.process:
            return
        self.replies.close()
        self.socket.close()
        try:
            self.process.wait(REPLY_LIMIT)
        except subprocess.TimeoutExpired:
            self.process.terminate()
            self.process.wait()
        self.process = None

    def ask(self, script, environment, limit):
        request = json.dumps({"script": script, "environment": environment, "limit": limit})
        self.socket.settimeout(limit + REPLY_LIMIT)
        try:
            self.socket.sendall(f"{request}\n".encode())
            return Result(**json.loads(self.replies.readline()))
        except (OSError, ValueError) as error:
            self.stop()
            logs = [log.read_text(errors="replace")
                    for log in (self.output, self.console) if log.exists()]
            raise AssertionError("\n".join([f"no answer to: {script}", *logs])) from error

    def run(self, script, status=0, timeout=SCRIPT_LIMIT, **variables):
        """Runs a script under bash -eu in an empty folder, with the plugin in reach.

        The keys of SETTINGS stand for their variables, and None unsets one.  The exit
        status must be the given one, unless that is None.
        """
        if not self.process:
            self.boot()
        environment = {
            "PATH": f"{PLAIN.prefix}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "HOME": "/tmp",
            "FI_PROVIDER_PATH": PLAIN.prefix / "lib/libfabric",
            # By default ofi_rxm asks for a longer completion queue than rxe has.
            "FI_UNIVERSE_SIZE": 16,
            **{SETTINGS.get(key, key): value for key, value in variables.items()},
        }
        done = self.ask(script, {key: str(value) for key, value in environment.items()
                                 if value is not None}, timeout)
        # pytest shows this when the test fails.
        print(f"$ {script}\n{done.stdout}{done.stderr}")
        assert done.status is not None, f"timed out after {timeout} s"
        assert status in (None, done.status), f"exit status {done.status}, not {status}"
        return done

    def sent_packets(self):
        """How many packets each RDMA device has sent since the boot."""
        lines = self.run("cd /sys/class/infiniband; grep . */ports/1/hw_counters/sent_pkts").stdout
        return {line.split("/")[0]: int(line.split(":")[1]) for line in lines.splitlines()}

    def traffic(self, script, **variables):
        """Runs a script; gives the devices that sent meanwhile, with their packet counts."""
        before = self.sent_packets()
        self.run(script, **variables)
        sent = {nic: count - before[nic] for nic, count in self.sent_packets().items()
                if count != before[nic]}
        print(f"packets sent: {sent}")
        return sent
