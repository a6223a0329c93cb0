"""Captures, edited as faults would change them, and the command run on them."""
import copy
import json
import subprocess
from functools import cache
from typing import NamedTuple

from harness import ASAN, PLAIN, SANITIZER_EXIT
from machines import H100, H100_NICS

H100_GPUS = [f"0000:{bus}:00.0" for bus in ("1b", "43", "52", "61", "9d", "c3", "d1", "df")]

FIRST_RELEASE_KEYS = {
    "nics": {"name", "port", "up", "withheld", "excluded", "link_layer", "subnet", "rate_mbps",
             "override_mbps", "pci", "physfn", "pcie", "max_pcie", "interfaces", "bond"},
    "gpus": {"pci", "vendor", "pcie", "max_pcie"},
}


class Verdict(NamedTuple):
    faults: list  # of (id, problem)
    notes: list


def verdict(done):
    """Of check --json."""
    result = json.loads(done.stdout)
    assert done.returncode == (0 if result["healthy"] else 1)
    assert result["healthy"] == (result["findings"] == [])
    assert all(finding["remedy"] for finding in result["findings"] + result["notes"])
    return Verdict(*([(each["id"], each["problem"]) for each in result[key]]
                     for key in ("findings", "notes")))


def run(*words, status=None, stdin=subprocess.DEVNULL, **variables):
    """A capture needs no simulated node."""
    done = subprocess.run(["fi_affinity", *map(str, words)], env=ASAN.environment(**variables),
                          stdin=stdin, capture_output=True, text=True, timeout=120)
    assert done.returncode != SANITIZER_EXIT, done.stderr
    assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
    return done


@cache
def _capture(node):
    return json.loads(PLAIN.run(node, "fi_affinity", "capture", "-").stdout)


def capture(*edits, node=H100):
    result = copy.deepcopy(_capture(node))
    for edit in edits:
        edit(result)
    return result


def save(folder, captures):
    """Writes {name: capture}, and returns the folder."""
    folder.mkdir(exist_ok=True)
    for name, each in captures.items():
        (folder / f"{name}.json").write_text(json.dumps(each))
    return folder


def card(node, name):
    """A NIC by name, or a GPU by address."""
    return next(each for each in node["nics"] + node["gpus"]
                if name == each.get("name", each["pci"]))


def change(*names, **facts):
    return lambda node: [each.update(facts) for each in [card(node, name) for name in names]]


def remove(name):
    def edit(node):
        gone = card(node, name)
        for key in ("nics", "gpus", "places"):
            node[key] = [each for each in node[key] if each["pci"] != gone["pci"]]
        node["process"]["gpus"] = [gpu["pci"] for gpu in node["gpus"]]
    return edit


def swap(key, a, b):
    def edit(node):
        one, other = card(node, a), card(node, b)
        one[key], other[key] = other[key], one[key]
    return edit


def renumber(node):
    """Names the NICs in PCI order, as their driver does."""
    for number, nic in enumerate(sorted(node["nics"], key=lambda nic: nic["pci"])):
        nic["name"] = f"mlx5_{number}"


def shift_buses(after):
    """Every later bus, roots too, moves down by one."""
    def edit(node):
        text = json.dumps(node)
        for bus in range(after + 1, 0x100):
            text = text.replace(f"0000:{bus:02x}", f"0000:{bus - 1:02x}")
        node.update(json.loads(text))
    return edit


def first_release(node):
    for key, kept in FIRST_RELEASE_KEYS.items():
        node[key] = [{name: each[name] for name in kept} for each in node[key]]


def on_rails(subnet=lambda rail: f"10.{rail}.0.0/16"):
    return lambda node: [card(node, name).update(ip_subnets=[subnet(rail)])
                         for rail, name in enumerate(H100_NICS)]


NARROW_UPLINK = {"pci": "0000:16:00.0", "pcie": "32x4", "max_pcie": "32x16"}

# For the DGX H100: the edits, and the id and the text of each difference.
FAULTS = {
    "half-speed": ([change("mlx5_4", rate_mbps=200000)], {
        "other-speed": "mlx5_4 runs at 200 Gb/s, not 400; GPU 2 gets 50% of that link"}),
    "down": ([change("mlx5_9", up=False, rate_mbps=10000)], {
        "other-state": "mlx5_9 is down, not up; GPU 5 shares mlx5_6 with GPU 4"}),
    "no-address": ([change("mlx5_0", address="none")], {
        "other-address": "the IP address of mlx5_0 is none, not ipv4; "
                         "GPU 0 cannot use it through libfabric"}),
    "no-gpu": ([remove(H100_GPUS[1]), shift_buses(0x43)], {
        "missing-gpu": "GPU 1 (0000:43:00.0) is missing; GPU 1 is lost to jobs"}),
    "no-nic": ([remove("mlx5_4"), renumber, shift_buses(0x4f)], {
        "missing-nic": "mlx5_4 (0000:4f:00.0) is missing; GPU 2 shares mlx5_0 with GPU 0",
        "other-names": "the usual mlx5_5 is called mlx5_4 (7 renamed in all); "
                       "the node needs other lists and maps"}),
    "swapped": ([swap("name", "mlx5_3", "mlx5_5")], {
        "swapped-names": "mlx5_3 and mlx5_5 have swapped names; "
                         "the node needs other lists and maps"}),
    "narrow-gpu": ([change(H100_GPUS[7], pcie="32x8", max_pcie="32x8")], {
        "other-pcie-link": "the PCIe link of GPU 7 is x8, not x16; GPU 7 gets 50% of that link"}),
    "narrow-uplink": ([change("mlx5_0", H100_GPUS[0], uplink=NARROW_UPLINK)], {
        "other-pcie-link": "the PCIe link above mlx5_0 is x4, not x16; "
                           "GPU 0 gets 25% of that link"}),
}
