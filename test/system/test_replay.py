"""The auto policy on every capture in test/captures.

After a change that is meant to alter the stored results, rewrite them and read the diff:

    NICAFF_REWRITE=1 scripts/test.sh -k stored_results
"""
import os

import pytest

from harness import NODE_FILES, TEST
from replay import NAMES, ask, load, places, summary, wanted

EXPECTED = TEST / "expected"
NETWORK_DOWN = "whose ports are all down"


def has_note(capture):
    findings, _ = ask(capture, "check")
    return "unsettled-network" in [note["id"] for note in findings["notes"]]


@pytest.mark.parametrize("name", [name for name in NAMES if wanted(name).get("expect")])
def test_each_gpu_gets_a_right_nic(name):
    capture, node = load(name), wanted(name)
    if name in NODE_FILES and NODE_FILES[name].parent.name == "unclear" and has_note(capture):
        return
    firsts = {target: places(capture, target)[0]["nic"] for target in node["expect"]}
    assert all(nic in node["expect"][target] for target, nic in firsts.items()), firsts
    assert len(set(firsts.values())) >= node.get("distinct", 1)


def test_a_node_whose_front_end_looks_like_a_replacement_has_the_note():
    assert has_note(load("sr675-card-off-the-bus"))
    assert not has_note(load("nvidia-dgx-h100"))


@pytest.mark.parametrize("name", NAMES)
def test_stored_results(name):
    path, text = EXPECTED / f"{name}.txt", summary(load(name))
    if os.environ.get("NICAFF_REWRITE"):
        path.write_text(text)
    assert text == path.read_text(), __doc__


def test_no_stored_result_outlives_its_capture():
    assert {path.stem for path in EXPECTED.iterdir()} == set(NAMES)


def down(nic):
    # What the kernel gives as the rate of a port without a link.
    return {"up": False, "interface_mbps": 0, "bond": None, "active_ports": 0,
            "rate_mbps": 40000 if nic["link_layer"] == "Ethernet" else 10000}


def half_speed(nic):
    return {"rate_mbps": nic["rate_mbps"] // 2, "interface_mbps": nic["interface_mbps"] // 2,
            "bond": nic["bond"] and {**nic["bond"], "mbps": nic["bond"]["mbps"] // 2}}


def trained_narrow(nic):
    return {"pcie": nic["pcie"] and nic["pcie"].split("x")[0] + "x1"}


def network(capture):
    """The NICs that are up and that no rule drops, and any warning."""
    answer, warnings = ask(capture, "explain", "cpu")
    return {place["nic"] for place in (answer or {}).get("ranking", ())
            if place["state"] == "up" and not place["rule"]}, warnings


@pytest.mark.parametrize("name", NAMES)
def test_a_failing_port_never_changes_the_networks_other_members(name):
    capture = load(name)
    members, warnings = network(capture)
    assert members and NETWORK_DOWN not in warnings
    for nic in capture["nics"]:
        for fault in (down, half_speed, trained_narrow):
            others = members - {nic["name"]}
            faulty = {**capture, "nics": [{**nic, **fault(nic)} if each is nic else each
                                          for each in capture["nics"]]}
            after, warnings = network(faulty)
            # A network of one port has no other member to hold the node there.
            assert after - {nic["name"]} == others or (
                not others and (NETWORK_DOWN in warnings or has_note(faulty))), (
                nic["name"], fault.__name__)
