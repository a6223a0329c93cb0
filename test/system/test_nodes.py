"""The auto policy and the speeds on every node file."""
import json
import os
import re
import subprocess

import pytest

from harness import (ASAN, NODE_FILES, PLAIN, TEST, load_node, node_path, provider_of,
                     settings_for, topology_of)
from machines import BONDS, VARIED_NODES
from probe import GIGA, firsts, lists, rankings, stock_list
from provider_nodes import leak_check
from replay import load, store, summary


# Those whose right NICs are known, and that must get them.
SCORED = [name for name, path in NODE_FILES.items()
          if load_node(path).get("expect") and path.parent.name != "unclear"]
OTHER_KINDS = ["aws-p5-48xl", "llnl-eas-tioga", "domain-above-ffff", "gb300-data-direct"]


def score(node, **variables):
    done = subprocess.run([TEST / "nodesim/score", node_path(node)], capture_output=True,
                          text=True, env=PLAIN.environment(**variables))
    assert done.returncode == 0 and "1/1 nodes" in done.stdout, done.stdout + done.stderr


@pytest.mark.parametrize("name", NODE_FILES)
def test_the_live_node_gets_the_plan_of_its_capture(name):
    path = NODE_FILES[name]
    live = json.loads(ASAN.run(path, "fi_affinity", "capture", "-", **topology_of(path)).stdout)
    if os.environ.get("NICAFF_REWRITE"):
        store(name, live)
    assert summary(live) == summary(load(name)), "NICAFF_REWRITE=1 stores a new capture"


@pytest.mark.parametrize("name", SCORED)
def test_score_passes_through_stock_fi_info(name):
    score(NODE_FILES[name])


@pytest.mark.parametrize("node", [*VARIED_NODES[:4], *OTHER_KINDS])
def test_a_few_score_on_each_libfabric_with_the_tree_from_sysfs(node, libfabric):
    score(node, LD_LIBRARY_PATH=libfabric, **settings_for(provider_of(node), tree="sysfs"))


@pytest.mark.parametrize("node", OTHER_KINDS)
def test_the_sanitizers_find_no_fault(node):
    gpu, provider = next(iter(load_node(node)["expect"])), provider_of(node)
    [answer] = lists(ASAN, node, [settings_for(provider, device=gpu)], provider,
                     **settings_for(provider, policy="auto"), **topology_of(node),
                     **leak_check(provider))
    assert answer.rows


@pytest.mark.parametrize("node", VARIED_NODES)
def test_gpus_are_spread_over_their_own_nics_and_nothing_is_lost(build, node, libfabric):
    facts = load_node(node)
    stock = stock_list(PLAIN, node, LD_LIBRARY_PATH=libfabric)
    answers = lists(build, node, [{"device": gpu} for gpu in facts["expect"]], policy="auto",
                    LD_LIBRARY_PATH=libfabric, **topology_of(node))
    for answer, right in zip(answers, facts["expect"].values()):
        assert answer.first in right
        assert answer.nics("verbs") == answer.nics("verbs;ofi_rxm") == answer.nics("verbs;ofi_rxd")
        assert answer.is_reordering_of(stock)
        assert answer.gbps.items() >= facts.get("expect_gbps", {}).items()
    assert len(set(firsts(answers))) >= facts["distinct"]


@pytest.mark.parametrize("node", VARIED_NODES)
def test_the_library_and_the_plugin_give_one_order(node):
    cases = [{"device": "gpu:1"}, {"device": "cpu", "LOCAL_RANK": 3, "cpus": "2"}]
    for ranking, listed in zip(rankings(PLAIN, node, cases, **topology_of(node)),
                               lists(PLAIN, node, cases, policy="auto", **topology_of(node))):
        assert [row.nic for row in ranking.rows if row.usable == "1"] == listed.nics() != []


@pytest.mark.parametrize("node", [BONDS, "hgx-h20-4-roce-bonds"])
def test_fi_info_shows_the_true_speeds(node, libfabric):
    def speeds(**variables):
        text = PLAIN.run(node, "fi_info", "-p", "verbs", "-v", LD_LIBRARY_PATH=libfabric,
                         **variables).stdout
        return {(name, int(bits) / GIGA) for name, bits in
                re.findall(r"fi_device_attr:\s+name: (\S+).*?speed: (\d+)", text, re.S)}

    expected = load_node(node)["expect_gbps"]
    assert speeds() == set(expected.items())
    assert speeds(speed=1600) == {(name, 1600) for name in expected}
