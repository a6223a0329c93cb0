"""Runs the installed products on simulated nodes.  scripts/test.sh makes the builds."""
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from nodesim.simulator.providers import node_provider

TEST = Path(__file__).resolve().parent
TOP = TEST.parent
NODES = TEST / "nodes"
NODE_NAMES = sorted(path.stem for path in NODES.glob("*.json"))
# With those in the folders that test/nodes/README.md describes.
NODE_FILES = {path.stem: path for path in sorted(NODES.rglob("*.json"))}
BUILD_DIR = Path(os.environ.get("NICAFF_BUILD", TOP / "build")).resolve()

# Library directories of libfabric versions other than the system's.
LIBFABRICS = [path for path in os.environ.get("NICAFF_LIBFABRICS", "").split(":") if path]

SETTINGS = {
    "policy": "FI_VERBS_NIC_AFFINITY_POLICY",
    "device": "FI_VERBS_AFFINITY_DEVICE",
    "config": "FI_VERBS_NIC_AFFINITY_CONFIG",
    "limit": "FI_VERBS_NIC_AFFINITY_LIMIT",
    "exclude": "FI_VERBS_NIC_AFFINITY_EXCLUDE",
    "topology": "FI_VERBS_NIC_AFFINITY_TOPOLOGY",
    "network": "FI_VERBS_NIC_AFFINITY_NETWORK",
    "rails": "FI_VERBS_NIC_AFFINITY_RAILS",
    "site": "NICAFF_CONF",
    "tree": "FI_VERBS_NIC_AFFINITY_TREE",
    "verbose": "FI_VERBS_NIC_AFFINITY_VERBOSE",
    "speed": "FI_VERBS_NIC_SPEED",
}

# A sanitizer's report must not pass for one of the command's own exit codes.
SANITIZER_EXIT = 99


def node_path(node):
    return node if isinstance(node, Path) else NODES / f"{node}.json"


def load_node(node):
    return json.loads(node_path(node).read_text())


def device_of(node, name):
    """A loaded node's NIC by name, or any device by PCI address."""
    return next(d for d in node["devices"] if name in (d.get("name"), d["path"][-1]))


def provider_of(node):
    """The provider that serves a node's GPUs."""
    return node_provider(load_node(node))


def settings_for(provider, **values):
    """The keys of SETTINGS as a provider's own variables."""
    return {SETTINGS[key].replace("VERBS", provider.upper()): value
            for key, value in values.items()}


def topology_of(node):
    """The variables that a flat VM's image would set."""
    file = load_node(node).get("nccl_topo")
    return {"NCCL_TOPO_FILE": NODES / file} if file else {}


@cache
def compiler_file(name):
    return subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()


def libfabric_file(directory):
    return Path(f"{directory}/libfabric.so.1" if directory else compiler_file("libfabric.so.1"))


@cache
def libfabric_version(directory):
    """(major, minor) of one of LIBFABRICS, or of the system's for None."""
    # fi_info --version tells only what fi_info was compiled with.
    ask = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).fi_version())"
    return divmod(int(subprocess.check_output(
        [sys.executable, "-c", ask, libfabric_file(directory)])), 1 << 16)


@dataclass(frozen=True)
class Build:
    name: str
    runtime: str = ""  # of its sanitizer

    @property
    def prefix(self):
        return BUILD_DIR / self.name / "prefix"

    @property
    def plugin(self):
        return self.prefix / "lib/libfabric/libverbs-affinity-fi.so"

    def environment(self, **variables):
        """The keys of SETTINGS stand for their variables, and None unsets one."""
        environment = {
            "PATH": f"{self.prefix}/bin:/usr/bin:/bin:/usr/sbin:/sbin",
            "TMPDIR": os.environ.get("TMPDIR"),
            "FI_PROVIDER_PATH": self.prefix / "lib/libfabric",
            "ASAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "UBSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            "TSAN_OPTIONS": f"exitcode={SANITIZER_EXIT}",
            # Debian's libfabric loads PSM, which would turn a crash into status 1 and a file.
            "IPATH_NO_BACKTRACE": 1,
            **{SETTINGS.get(key, key): value for key, value in variables.items()},
        }
        return {key: str(value) for key, value in environment.items() if value is not None}

    def run(self, node, *command, cpus=None, writable=False, status=0, **variables):
        """Runs a command on a node, with no variables but the given ones.

        The exit status must be the given one, unless that is None.
        """
        options = ["--cpus", cpus] if cpus else []
        options += ["--writable"] if writable else []
        options += ["--preload", compiler_file(self.runtime)] if self.runtime else []
        done = subprocess.run(
            [TEST / "nodesim/nodesim", *options, node_path(node), *map(str, command)],
            env=self.environment(**variables), stdin=subprocess.DEVNULL, capture_output=True,
            text=True, errors="surrogateescape", timeout=120)
        assert done.returncode != SANITIZER_EXIT, done.stderr
        assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def fi_info(self, node, *options, **variables):
        """What stock fi_info lists for verbs."""
        done = self.run(node, "fi_info", "-p", "verbs", *options, **variables)
        return Listing(re.findall(r"provider: (\S+)\n.*\n +domain: (.*)\n.*\n +type: (\S+)",
                                  done.stdout), done.stderr.splitlines())


@dataclass
class Listing:
    entries: list  # of (provider, domain, type)
    warnings: list

    def nics(self, provider="verbs"):
        """The NICs, in the order of their first entries."""
        return list(dict.fromkeys(re.sub("-(dgram|xrc)$", "", domain)
                                  for name, domain, _ in self.entries if name == provider))


PLAIN = Build("plain")
ASAN = Build("asan", "libasan.so")
TSAN = Build("tsan", "libtsan.so")
NO_HWLOC = Build("nohwloc")
